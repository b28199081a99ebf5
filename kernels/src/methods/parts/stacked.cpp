#include "methods/parts/stacked.hpp"

#include "methods/parts/block_table.hpp"
#include "support/mpi.hpp"

namespace ckptlab {

StoredFile Stacked::write_stacked(const Path& path, MPI_Comm comm, const Variable& variable,
                                  std::uint64_t step) {
  const auto layer = mpi::rank(comm);
  const auto layers = mpi::size(comm);
  const auto first = mpi::rank(variable.group_comm) - layer;
  auto shape = h5::shape_of(variable.tiling.largest_block());
  shape.insert(shape.begin(), layers);
  const h5::Region region{.box = {.extent = variable.box.extent}, .layer = layer};

  auto target = create_dataset(path, comm, variable, step, shape);
  write_block_table(target.file, variable.tiling, first, layers, layer == 0);
  write_region(target, region, variable);
  target.close();
  return {.path = path, .owned = layer == 0, .block = Placement{.dataset = variable.name, .region = region}};
}

void Stacked::read_stacked(const Path& path, MPI_Comm comm, const Variable& variable, std::uint64_t first,
                           std::uint64_t count) {
  auto blocks = variable.tiling.blocks_touching(variable.box);
  std::erase_if(blocks, [&](std::uint64_t block) { return block < first || block >= first + count; });
  const auto most_reads = mpi::max(blocks.size(), comm);

  auto source = open_dataset(path, comm, variable);
  for (const auto number : blocks) {
    const auto block = variable.tiling.block(number);
    const auto common = block.intersect(variable.box);
    read_region(source, {.box = common.relative_to(block.offset), .layer = number - first},
                variable.part(common));
  }
  // Reads are collective, so a rank that needs fewer blocks joins the others' with empty ones.
  for (auto reads = blocks.size(); reads < most_reads; ++reads) {
    read_region(source, {}, variable.part({.offset = variable.box.offset}));
  }
  source.close();
}

}  // namespace ckptlab
