#include "support/box.hpp"

#include <algorithm>
#include <utility>

namespace ckptlab {

std::uint64_t Box::count() const {
  return extent[0] * extent[1] * extent[2] * extent[3];
}

Box Box::intersect(const Box& other) const {
  Box common;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto first = std::max(offset[axis], other.offset[axis]);
    const auto end = std::min(offset[axis] + extent[axis], other.offset[axis] + other.extent[axis]);
    common.offset[axis] = first;
    common.extent[axis] = end > first ? end - first : 0;
  }
  return common;
}

Box Box::relative_to(const Index& origin) const {
  Box moved = *this;
  for (std::size_t axis = 0; axis < axes; ++axis) moved.offset[axis] -= origin[axis];
  return moved;
}

std::uint64_t piece_start(std::uint64_t length, std::uint64_t pieces, std::uint64_t piece) {
  return (piece * (length / pieces)) + std::min(piece, length % pieces);
}

std::uint64_t piece_holding(std::uint64_t length, std::uint64_t pieces, std::uint64_t item) {
  const auto short_length = length / pieces;
  const auto long_pieces = length % pieces;
  const auto in_long_pieces = long_pieces * (short_length + 1);
  if (item < in_long_pieces) return item / (short_length + 1);
  return long_pieces + ((item - in_long_pieces) / short_length);
}

std::uint64_t Tiling::block_count() const {
  return Box{.extent = parts}.count();
}

Box Tiling::block(std::uint64_t number) const {
  Box box;
  for (std::size_t axis = axes; axis-- > 0;) {
    const auto piece = number % parts[axis];
    number /= parts[axis];
    box.offset[axis] = piece_start(shape[axis], parts[axis], piece);
    box.extent[axis] = piece_start(shape[axis], parts[axis], piece + 1) - box.offset[axis];
  }
  return box;
}

std::vector<std::uint64_t> Tiling::blocks_touching(const Box& box) const {
  if (box.count() == 0) return {};
  std::vector<std::uint64_t> numbers{0};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto first = piece_holding(shape[axis], parts[axis], box.offset[axis]);
    const auto last = piece_holding(shape[axis], parts[axis], box.offset[axis] + box.extent[axis] - 1);
    std::vector<std::uint64_t> refined;
    for (const auto number : numbers) {
      for (auto piece = first; piece <= last; ++piece) refined.push_back((number * parts[axis]) + piece);
    }
    numbers = std::move(refined);
  }
  return numbers;
}

}  // namespace ckptlab
