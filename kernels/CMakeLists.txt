cmake_minimum_required(VERSION 3.20)
# C is for FindHDF5, which compiles a C program.
project(ckptlab-kernel LANGUAGES C CXX)

option(CKPTLAB_TESTS "Build the unit tests (needs Catch2 3)" OFF)
option(CKPTLAB_REQUIRE_SUBFILING "Fail if HDF5 has no subfiling driver" OFF)
set(CKPTLAB_SPARE_HEADERS "" CACHE STRING "Where to look last for xxhash.h and nlohmann/json.hpp")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} was built without MPI.")
endif()
find_path(XXHASH_INCLUDE_DIR xxhash.h PATHS ${CKPTLAB_SPARE_HEADERS} REQUIRED)
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp PATHS ${CKPTLAB_SPARE_HEADERS} REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|checksum_variant)\\.cpp$")
# Objects, not an archive: nothing refers to a method's file, so the linker would leave it out.
add_library(core OBJECT ${sources})
target_include_directories(core PUBLIC src)
target_include_directories(core SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS} ${XXHASH_INCLUDE_DIR}
                                              ${NLOHMANN_JSON_INCLUDE_DIR})
target_link_libraries(core PUBLIC ${HDF5_C_LIBRARIES} MPI::MPI_CXX Threads::Threads)
target_compile_definitions(core PUBLIC CKPTLAB_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
# Fused multiply-adds would make the field's bits depend on the CPU.
target_compile_options(core PUBLIC -Wall -Wextra -ffp-contract=off
                                   $<$<CXX_COMPILER_ID:IntelLLVM>:-fp-model=precise>)
if(CKPTLAB_REQUIRE_SUBFILING)
  target_compile_definitions(core PRIVATE CKPTLAB_REQUIRE_SUBFILING)
endif()
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  # Halves the build time. clang-tidy cannot read another compiler's precompiled header.
  target_precompile_headers(core PRIVATE <filesystem> <functional> <random> <set> <nlohmann/json.hpp> <hdf5.h>)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  target_compile_definitions(core PRIVATE CKPTLAB_X86_VARIANTS)
  foreach(instructions avx2 avx512f)
    add_library(checksum_${instructions} STATIC src/support/checksum_variant.cpp)
    target_compile_options(checksum_${instructions} PRIVATE -m${instructions})
    target_compile_definitions(checksum_${instructions} PRIVATE CKPTLAB_VARIANT=xxh3_update_${instructions})
    target_include_directories(checksum_${instructions} SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
    target_link_libraries(core PUBLIC checksum_${instructions})
  endforeach()
endif()

add_executable(ckptlab-kernel src/main.cpp)
target_link_libraries(ckptlab-kernel PRIVATE core)
install(TARGETS ckptlab-kernel)

if(CKPTLAB_TESTS)
  find_package(Catch2 3 REQUIRED)
  file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS tests/*.cpp)
  add_executable(unit-tests ${test_sources})
  target_link_libraries(unit-tests PRIVATE core Catch2::Catch2)
endif()
