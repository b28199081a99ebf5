# The default toolchain, for one machine. bin/toolchain installs it into .toolchain/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - openmpi=5.0.10
  - hdf5=1.14.6=mpi_openmpi*
  - libadios2=2.12.1=mpi_openmpi*
  - gcc=16
  - gxx=16
  - xxhash=0.8.3
  - nlohmann_json=3.12.0
  # For the tests, the linters and the benchmarks.
  - catch2=3.16
  - clang-tools=22.1
  - clang-22=22.1  # clang-tidy needs its headers
  - shellcheck=0.11
  - fio=3.41
  - pip:
      - --editable .[dev]
