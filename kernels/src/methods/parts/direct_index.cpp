#include "methods/parts/direct_index.hpp"

#include <array>
#include <bit>
#include <set>
#include <span>
#include <stdexcept>

#include "methods/parts/direct_header.hpp"
#include "support/h5.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

using BoxNumbers = std::array<std::uint64_t, 2 * axes>;

}  // namespace

// A message is four numbers of the layout, the checksums of the touched blocks, and then ranks with their
// boxes.
std::vector<std::vector<std::uint64_t>> deal_index(const Path& header, DirectLayout layout,
                                                   const std::vector<Box>& boxes) {
  const h5::Id file(H5Fopen(header.c_str(), H5F_ACC_RDONLY, h5::file_access()));
  if (h5::read_attribute(file, "ckptlab_direct_format") != direct_format) {
    throw std::runtime_error(header.string() + " has a newer format than this kernel reads");
  }
  std::vector<std::uint64_t> numbers;
  for (const auto* name : {"parts", "alignment", "segment_size", "token"})
    numbers.push_back(h5::read_attribute(file, name));
  layout.segment_size = numbers[2];
  const auto width = layout.segments_per_block();
  const auto table = h5::open_dataset(file, "checksums");
  if (h5::shape_of_table(table) != h5::Shape{layout.tiling.block_count(), width}) {
    throw std::runtime_error(header.string() + " was written with other blocks than expected");
  }

  std::map<std::uint64_t, std::vector<std::uint64_t>> ranks_of_block;
  for (std::uint64_t rank = 0; rank < boxes.size(); ++rank) {
    for (const auto block : layout.tiling.blocks_touching(boxes[rank])) ranks_of_block[block].push_back(rank);
  }
  std::vector messages(boxes.size(), numbers);
  if (ranks_of_block.empty()) return messages;
  // A rank that checks one block alone must not read the rows of all the others.
  const auto first = ranks_of_block.begin()->first;
  const auto checksums = h5::read_rows(table, first, ranks_of_block.rbegin()->first + 1 - first);

  for (std::uint64_t rank = 0; rank < boxes.size(); ++rank) {
    auto& message = messages[rank];
    std::set<std::uint64_t> others;
    for (const auto block : layout.tiling.blocks_touching(boxes[rank])) {
      std::ranges::copy(std::span(checksums).subspan((block - first) * width, width),
                        std::back_inserter(message));
      others.insert(ranks_of_block[block].begin(), ranks_of_block[block].end());
    }
    for (const auto other : others) {
      message.push_back(other);
      std::ranges::copy(std::bit_cast<BoxNumbers>(boxes[other]), std::back_inserter(message));
    }
  }
  return messages;
}

DirectIndex DirectIndex::read(const Path& folder, const Variable& variable) {
  DirectIndex index{.layout = {.tiling = variable.tiling, .item_size = variable.memory.item_size},
                    .checksums = {},
                    .boxes = {}};
  auto& layout = index.layout;
  const auto comm = variable.group_comm;
  std::vector<Box> boxes(mpi::is_root(comm) ? mpi::size(comm) : 0);
  MPI_Gather(&variable.box, sizeof(Box), MPI_BYTE, boxes.data(), sizeof(Box), MPI_BYTE, 0, comm);
  std::vector<std::vector<std::uint64_t>> messages;
  if (mpi::is_root(comm)) messages = deal_index(folder / layout.file_name(variable, 0), layout, boxes);
  const auto message = mpi::scatter(messages, comm);

  auto next = message.begin();
  for (auto* number : {&layout.parts, &layout.alignment, &layout.segment_size, &layout.token})
    *number = *next++;
  for (const auto block : layout.tiling.blocks_touching(variable.box)) {
    auto& checksums = index.checksums[block];
    checksums.resize(layout.segments_per_block());
    for (auto& checksum : checksums) checksum = *next++;
  }
  while (next != message.end()) {
    const auto rank = *next++;
    BoxNumbers box{};
    for (auto& number : box) number = *next++;
    index.boxes[rank] = std::bit_cast<Box>(box);
  }
  return index;
}

}  // namespace ckptlab
