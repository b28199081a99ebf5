// The HDF5 metadata of `direct`. HDF5 builds it in memory, and it reaches the disk in one write.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "methods/parts/direct_layout.hpp"
#include "support/file.hpp"

namespace ckptlab {

constexpr std::uint64_t direct_format = 1;

class DirectHeader {
 public:
  DirectHeader(const DirectLayout& layout, std::uint64_t part, const Variable& variable, std::uint64_t step);

  // Part 0 takes the checksums of all blocks; other parts take none.
  void write(const File& file, std::span<const std::uint64_t> checksums) const;

 private:
  File image_;
  std::uint64_t used_bytes_ = 0;
  std::uint64_t checksums_address_ = 0;
};

}  // namespace ckptlab
