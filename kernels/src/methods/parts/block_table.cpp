#include "methods/parts/block_table.hpp"

#include <vector>

namespace ckptlab {

void write_block_table(hid_t file, const Tiling& tiling, std::uint64_t first, std::uint64_t count,
                       bool fills) {
  std::vector<std::uint64_t> offsets;
  std::vector<std::uint64_t> extents;
  for (auto number = first; fills && number < first + count; ++number) {
    const auto block = tiling.block(number);
    offsets.insert(offsets.end(), block.offset.begin(), block.offset.end());
    extents.insert(extents.end(), block.extent.begin(), block.extent.end());
  }
  h5::write_counts(file, "offset", {count, axes}, offsets);
  h5::write_counts(file, "extent", {count, axes}, extents);
}

}  // namespace ckptlab
