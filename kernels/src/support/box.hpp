// Boxes in a four-dimensional index space, and the division of an array into blocks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ckptlab {

inline constexpr std::size_t axes = 4;

// Slowest axis first, as in HDF5 and NumPy.
using Index = std::array<std::uint64_t, axes>;

struct Box {
  Index offset{};
  Index extent{};

  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] Box intersect(const Box& other) const;
  // The same box in coordinates whose zero is at `origin`.
  [[nodiscard]] Box relative_to(const Index& origin) const;
  bool operator==(const Box&) const = default;
};

// An array cut into a grid of blocks, numbered with the last axis fastest. Where an axis does not
// divide evenly, its first blocks are one element longer.
struct Tiling {
  Index shape{};
  Index parts{};

  [[nodiscard]] std::uint64_t block_count() const;
  [[nodiscard]] Box block(std::uint64_t number) const;
  [[nodiscard]] Index largest_block() const { return block(0).extent; }
  [[nodiscard]] std::vector<std::uint64_t> blocks_touching(const Box& box) const;
};

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

// Where piece `piece` starts when `length` items are cut into `pieces` near-equal runs.
std::uint64_t piece_start(std::uint64_t length, std::uint64_t pieces, std::uint64_t piece);
// Which of those pieces holds item `item`.
std::uint64_t piece_holding(std::uint64_t length, std::uint64_t pieces, std::uint64_t item);

}  // namespace ckptlab
