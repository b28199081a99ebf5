// What one rank needs to read its box from the files of `direct`. Only the root looks at the header, and only
// it holds anything for every rank.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "methods/parts/direct_layout.hpp"

namespace ckptlab {

struct DirectIndex {
  DirectLayout layout;
  // Of the segments of each block that this rank's box touches.
  std::map<std::uint64_t, std::vector<std::uint64_t>> checksums;
  // The boxes of the ranks that touch any of those blocks, this one among them.
  std::map<std::uint64_t, Box> boxes;

  // Collective over the variable's group.
  static DirectIndex read(const Path& folder, const Variable& variable);
};

// The root's part of that: a message for the rank of each box.
std::vector<std::vector<std::uint64_t>> deal_index(const Path& header, DirectLayout layout,
                                                   const std::vector<Box>& boxes);

}  // namespace ckptlab
