#include "checkpoint/block_checksum.hpp"

#include <algorithm>

namespace ckptlab {

void BlockChecksum::add(ConstBytes bytes) {
  while (!bytes.empty()) {
    const auto taken = std::min<std::uint64_t>(bytes.size(), segment_size_ - filled_);
    segment_.add(bytes.first(taken));
    bytes = bytes.subspan(taken);
    filled_ += taken;
    if (filled_ == segment_size_) end_segment();
  }
}

void BlockChecksum::add(const View& memory) {
  if (memory.is_contiguous()) {
    add(ConstBytes(memory.at({}), memory.bytes()));
    return;
  }
  // XXH3 is several times slower when fed a row at a time.
  memory.for_each_packed_piece([&](ConstBytes piece) { add(piece); });
}

void BlockChecksum::end_segment() {
  segments_.push_back(segment_.value());
  segment_ = Checksum();
  filled_ = 0;
}

std::string BlockChecksum::finish() {
  if (filled_ > 0) end_segment();
  return of_segments(segments_);
}

std::string BlockChecksum::of_segments(const std::vector<std::uint64_t>& checksums) {
  Checksum whole;
  whole.add(std::as_bytes(std::span(checksums)));
  return whole.hex();
}

}  // namespace ckptlab
