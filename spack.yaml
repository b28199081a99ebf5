# Builds the kernel from kernels/:  spack -e . install
spack:
  specs:
    - ckptlab-kernel +subfiling +adios2
    - hdf5@1.14 +mpi +subfiling
    - "adios2@2.9: +mpi ~fortran ~sst ~libcatalyst ~blosc2 ~bzip2 ~mgard ~png ~sz ~zfp"
  repos:
    ckptlab: $env/kernels/spack_repo/ckptlab
  develop:
    ckptlab-kernel:
      spec: ckptlab-kernel@=develop
      path: kernels
  packages:
    adios2:
      # Older recipes lack these two. A spec that names them would fail there; a preference is ignored.
      variants: ~sz3 ~xrootd
  concretizer:
    unify: true
  config:
    # Spack links to the build folder from inside the sources, unless told otherwise.
    develop_stage_link: ../.spack-env/build-{hash:7}
  view: false
