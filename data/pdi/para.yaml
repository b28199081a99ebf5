# One file per mu, holding the global array. Each rank writes its hyperslab of it, collectively.
# docs/pdi.md explains the names.
logging: warn
metadata:
  step: uint64
  file_name_size: uint64
  file_name: {type: array, subtype: char, size: $file_name_size}
  shape: {type: array, subtype: uint64, size: 4}
  offset: {type: array, subtype: uint64, size: 4}
  extent: {type: array, subtype: uint64, size: 4}
  memory_shape: {type: array, subtype: uint64, size: 4}
  memory_start: {type: array, subtype: uint64, size: 4}
data:
  mu_comm: MPI_Comm
  f:
    type: array
    subtype: double
    size: ["$memory_shape[0]", "$memory_shape[1]", "$memory_shape[2]", "$memory_shape[3]"]
plugins:
  mpi:
  decl_hdf5:
    on_event: checkpoint
    file: $file_name
    collision_policy: replace
    communicator: $mu_comm
    datasets:
      f:
        type: array
        subtype: double
        size: ["$shape[0]", "$shape[1]", "$shape[2]", "$shape[3]"]
    write:
      f:
        attributes: {step: $step}
        memory_selection:
          start: ["$memory_start[0]", "$memory_start[1]", "$memory_start[2]", "$memory_start[3]"]
          size: ["$extent[0]", "$extent[1]", "$extent[2]", "$extent[3]"]
        dataset_selection:
          start: ["$offset[0]", "$offset[1]", "$offset[2]", "$offset[3]"]
          size: ["$extent[0]", "$extent[1]", "$extent[2]", "$extent[3]"]
