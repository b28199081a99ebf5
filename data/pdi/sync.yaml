# One file per rank, holding its block, written by serial HDF5. docs/pdi.md explains the names.
logging: warn
metadata:
  step: uint64
  file_name_size: uint64
  file_name: {type: array, subtype: char, size: $file_name_size}
  offset: {type: array, subtype: uint64, size: 4}
  extent: {type: array, subtype: uint64, size: 4}
  memory_shape: {type: array, subtype: uint64, size: 4}
  memory_start: {type: array, subtype: uint64, size: 4}
data:
  f:
    type: array
    subtype: double
    size: ["$memory_shape[0]", "$memory_shape[1]", "$memory_shape[2]", "$memory_shape[3]"]
plugins:
  decl_hdf5:
    on_event: checkpoint
    file: $file_name
    collision_policy: replace
    datasets:
      f:
        type: array
        subtype: double
        size: ["$extent[0]", "$extent[1]", "$extent[2]", "$extent[3]"]
    write:
      f:
        attributes: {step: $step, offset: $offset}
        memory_selection:
          start: ["$memory_start[0]", "$memory_start[1]", "$memory_start[2]", "$memory_start[3]"]
          size: ["$extent[0]", "$extent[1]", "$extent[2]", "$extent[3]"]
