# The table of methods. A method is one row here and the file NAME.cpp beside it.
#   workloads: what it can write
#   files:     the sizes whose product is its file count (mu, ranks_r, ranks_theta, files_per_mu),
#              or layout: as many as the method that this setting names; by_output; by_pattern; or writers: one for each
#   settings:  those it takes, beyond stripe_count and stripe_size, which every method takes
#   threads:   the thread support that it needs from MPI, if more than funneled
#   time_loop: false if it cannot read a block on one rank alone, which checking a set needs
#   slowness:  how many times slower than the others `plan` expects it to be
sync:
  workloads: [gysela]
  files: [mu, ranks_r, ranks_theta]
  settings: [alignment, ghosts]
para:
  workloads: [gysela]
  files: [mu]
  settings: [alignment, ghosts, transfer, hints, mpi_io, chunked]
  slowness: 5
pacnt:
  workloads: [gysela]
  files: [mu]
  settings: [alignment, ghosts, transfer, hints, mpi_io]
par_r:
  workloads: [gysela]
  files: [mu, ranks_theta]
  settings: [alignment, ghosts, transfer, hints, mpi_io]
direct:
  workloads: [gysela]
  files: [mu, files_per_mu]
  settings: [alignment, files_per_mu, io, queue_depth, segment_size]
subfiling:
  workloads: [gysela]
  files: [mu, files_per_mu]
  settings: [alignment, ghosts, files_per_mu]
  threads: multiple
pdi:
  workloads: [gysela]
  files: [layout]
  settings: [layout, tree, mpi_io]
posix:
  workloads: [gtc]
  files: [by_output]
  settings: []
  time_loop: false
plain:
  workloads: [plain]
  files: [by_pattern]
  settings: [files, access, transfer_size]
  time_loop: false
adios2:
  workloads: [gysela, gtc]
  files: [writers]
  settings: [engine, writers_per_node, parameters]
  time_loop: false
