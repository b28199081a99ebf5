// One file per mu, holding the global array. Each rank writes its hyperslab of it, collectively.
#include "methods/parts/library_io.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

// The largest block, halved along its slowest axes until it is well under HDF5's limit of 4 GiB.
h5::Shape chunk_shape(const Variable& variable) {
  constexpr std::uint64_t largest_chunk = 1U << 30U;
  Box chunk{.extent = variable.tiling.largest_block()};
  for (auto& length : chunk.extent) {
    while (length > 1 && chunk.count() * variable.memory.item_size > largest_chunk) {
      length = divide_up(length, 2);
    }
  }
  return h5::shape_of(chunk.extent);
}

class Para final : public LibraryIo {
 public:
  explicit Para(const Json& settings) : LibraryIo(settings), chunked_(settings.at("chunked")) {}

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    const auto path = folder / (file_stem(variable) + ".h5");
    const h5::Region mine{.box = variable.box};
    auto target = create_dataset(path, variable.group_comm, variable, step,
                                 h5::shape_of(variable.tiling.shape), dataset_properties(variable));
    write_region(target, mine, variable);
    target.close();
    note_file({.path = path,
               .owned = mpi::is_root(variable.group_comm),
               .block = Placement{.dataset = variable.name, .region = mine}});
  }

  void read_variable(const Variable& variable, const Path& folder) override {
    auto source = open_dataset(folder / (file_stem(variable) + ".h5"), variable.group_comm, variable);
    read_region(source, {.box = variable.box}, variable);
    source.close();
  }

 private:
  h5::Id dataset_properties(const Variable& variable) {
    h5::Id properties(H5Pcreate(H5P_DATASET_CREATE));
    if (chunked_) {
      const auto chunk = chunk_shape(variable);
      h5::check(H5Pset_chunk(properties, axes, chunk.data()));
      h5::check(H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER));
      note_effective({{"chunk", Json(chunk).dump()}});
    }
    return properties;
  }

  bool chunked_;
};

const bool para_registered = register_method<Para>("para");

}  // namespace
}  // namespace ckptlab
