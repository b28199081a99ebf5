# ruff: noqa: F403, F405, I001
from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class CkptlabKernel(CMakePackage):
    """The MPI program with which ckptlab writes, reads and times checkpoints."""

    license("MIT")

    # Nothing to download: the environment's develop section says where the sources are.
    version("develop")

    variant("adios2", default=False, description="Build the methods that write through ADIOS2")
    variant("pdi", default=False, description="Build the method that writes through PDI")
    variant("subfiling", default=False, description="Require HDF5's subfiling driver")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@4.4:", type="build")
    depends_on("nlohmann-json@3.11:", type="build")
    depends_on("xxhash@0.8:", type="build")
    depends_on("catch2@3", type="test")

    depends_on("mpi")
    depends_on("hdf5@1.10.7: +mpi")
    depends_on("hdf5@1.14: +subfiling", when="+subfiling")
    depends_on("adios2@2.9: +mpi", when="+adios2")
    depends_on("pdi", when="+pdi")
    # PDI loads these at run time. As link dependencies, their folders are on the kernel's RPATH.
    depends_on("pdiplugin-decl-hdf5 +mpi", when="+pdi")
    depends_on("pdiplugin-mpi", when="+pdi")

    def cmake_args(self):
        return [
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx),
            self.define("CKPTLAB_TESTS", self.run_tests),
            self.define_from_variant("CKPTLAB_PDI", "pdi"),
            self.define_from_variant("CKPTLAB_REQUIRE_SUBFILING", "subfiling"),
            self.define_from_variant("CKPTLAB_REQUIRE_ADIOS2", "adios2"),
            # CMake would otherwise use a system ADIOS2 that the spec does not mention.
            self.define("CMAKE_DISABLE_FIND_PACKAGE_ADIOS2", self.spec.satisfies("~adios2")),
        ]

    def check(self):
        Executable(join_path(self.build_directory, "unit-tests"))()
