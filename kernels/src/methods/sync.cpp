// One file per rank, holding its block, written by serial HDF5.
#include "methods/parts/library_io.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

class Sync final : public LibraryIo {
 public:
  using LibraryIo::LibraryIo;

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    const auto path = folder / file_name(variable, mpi::rank(variable.group_comm));
    const h5::Region whole{.box = {.extent = variable.box.extent}};
    auto target = create_dataset(path, MPI_COMM_NULL, variable, step, h5::shape_of(variable.box.extent));
    h5::write_attribute(target.dataset, "offset", variable.box.offset);
    write_region(target, whole, variable);
    target.close();
    note_file({.path = path, .owned = true, .block = Placement{.dataset = variable.name, .region = whole}});
  }

  void read_variable(const Variable& variable, const Path& folder) override {
    for (const auto number : variable.tiling.blocks_touching(variable.box)) {
      const auto block = variable.tiling.block(number);
      const auto common = block.intersect(variable.box);
      auto source = open_dataset(folder / file_name(variable, number), MPI_COMM_NULL, variable);
      read_region(source, {.box = common.relative_to(block.offset)}, variable.part(common));
      source.close();
    }
  }

 private:
  static std::string file_name(const Variable& variable, std::uint64_t block) {
    return file_stem(variable, "rank", block) + ".h5";
  }
};

const bool sync_registered = register_method<Sync>("sync");

}  // namespace
}  // namespace ckptlab
