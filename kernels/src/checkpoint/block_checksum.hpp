// A block's checksum: the XXH3 of the XXH3s of its segments, so that segments can be hashed in any order.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/checksum.hpp"

namespace ckptlab {

class BlockChecksum {
 public:
  explicit BlockChecksum(std::uint64_t segment_size) : segment_size_(segment_size) {}

  // The block's packed bytes, in order, in pieces of any size.
  void add(ConstBytes bytes);
  void add(const View& memory);
  std::string finish();

  static std::string of_segments(const std::vector<std::uint64_t>& checksums);

 private:
  void end_segment();

  Checksum segment_;
  std::uint64_t segment_size_;
  std::uint64_t filled_ = 0;
  std::vector<std::uint64_t> segments_;
};

}  // namespace ckptlab
