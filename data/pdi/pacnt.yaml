# One file per mu. Each rank's block is contiguous along a leading rank axis, written collectively.
# docs/pdi.md explains the names.
logging: warn
metadata:
  step: uint64
  file_name_size: uint64
  file_name: {type: array, subtype: char, size: $file_name_size}
  layer: uint64
  layers: uint64
  listed: uint64
  largest_extent: {type: array, subtype: uint64, size: 4}
  extent: {type: array, subtype: uint64, size: 4}
  memory_shape: {type: array, subtype: uint64, size: 4}
  memory_start: {type: array, subtype: uint64, size: 4}
data:
  mu_comm: MPI_Comm
  offsets: {type: array, subtype: uint64, size: [$listed, 4]}
  extents: {type: array, subtype: uint64, size: [$listed, 4]}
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
      offset: {type: array, subtype: uint64, size: [$layers, 4]}
      extent: {type: array, subtype: uint64, size: [$layers, 4]}
      f:
        type: array
        subtype: double
        size: [$layers, "$largest_extent[0]", "$largest_extent[1]", "$largest_extent[2]", "$largest_extent[3]"]
    write:
      # Every rank must join in creating a table, so all but the first select no rows of it.
      offsets:
        dataset: offset
        mpio: INDEPENDENT
        memory_selection: {size: ["$layers * ($layer = 0)", 4]}
        dataset_selection: {size: ["$layers * ($layer = 0)", 4]}
      extents:
        dataset: extent
        mpio: INDEPENDENT
        memory_selection: {size: ["$layers * ($layer = 0)", 4]}
        dataset_selection: {size: ["$layers * ($layer = 0)", 4]}
      f:
        attributes: {step: $step}
        memory_selection:
          start: ["$memory_start[0]", "$memory_start[1]", "$memory_start[2]", "$memory_start[3]"]
          size: ["$extent[0]", "$extent[1]", "$extent[2]", "$extent[3]"]
        dataset_selection:
          start: [$layer, 0, 0, 0, 0]
          size: [1, "$extent[0]", "$extent[1]", "$extent[2]", "$extent[3]"]
