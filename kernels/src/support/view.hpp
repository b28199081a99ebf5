// A strided view of memory: a box inside a row-major array.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "support/box.hpp"

namespace ckptlab {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

struct View {
  std::byte* base = nullptr;
  std::uint64_t item_size = 0;
  Index allocated{};
  Box inside;

  // An array of `extent` items with nothing around them.
  static View dense(std::byte* base, std::uint64_t item_size, const Index& extent) {
    return {.base = base, .item_size = item_size, .allocated = extent, .inside = {.extent = extent}};
  }

  [[nodiscard]] std::uint64_t bytes() const { return inside.count() * item_size; }
  // The whole array, with what lies around the box.
  [[nodiscard]] View with_surroundings() const { return dense(base, item_size, allocated); }
  [[nodiscard]] bool is_contiguous() const { return run_bytes() == bytes(); }
  // `box` and `index` count from the view's own corner.
  [[nodiscard]] View part(const Box& box) const;
  [[nodiscard]] std::byte* at(const Index& index) const { return base + offset_of(index); }

  // Calls visit(offset from base, size) on each unbroken run behind bytes [first, first + length) of
  // the view's packed form, in order.
  template <typename Visit>
  void for_each_run(std::uint64_t first, std::uint64_t length, Visit visit) const;

  // How many bytes of the view's packed form lie before this offset from base.
  [[nodiscard]] std::uint64_t packed_before(std::uint64_t offset) const;

  // Copy between the view and a range of its packed form.
  void pack(std::uint64_t first, Bytes to) const;
  // All of it, in order, in pieces that fit the L2 cache.
  void for_each_packed_piece(const std::function<void(ConstBytes)>& visit) const;
  void unpack(std::uint64_t first, ConstBytes from) const;
  // With stores that bypass the cache, as memcpy does for a large array. The first packs all of it.
  void pack_streaming(Bytes to) const;
  void unpack_streaming(std::uint64_t first, ConstBytes from) const;

 private:
  [[nodiscard]] std::uint64_t offset_of(const Index& index) const;
  // The slowest axis along which runs are unbroken.
  [[nodiscard]] std::size_t run_axis() const;
  [[nodiscard]] std::uint64_t run_bytes() const;
};

template <typename Visit>
void View::for_each_run(std::uint64_t first, std::uint64_t length, Visit visit) const {
  const auto outer_axes = run_axis();
  const auto run = run_bytes();
  Index index{};
  auto number = first / run;
  for (auto axis = outer_axes; axis-- > 0;) {
    index[axis] = number % inside.extent[axis];
    number /= inside.extent[axis];
  }
  for (auto skip = first % run; length > 0; skip = 0) {
    const auto taken = std::min(run - skip, length);
    visit(offset_of(index) + skip, taken);
    length -= taken;
    for (auto axis = outer_axes; axis-- > 0;) {
      if (++index[axis] < inside.extent[axis]) break;
      index[axis] = 0;
    }
  }
}

inline std::uint64_t View::offset_of(const Index& index) const {
  std::uint64_t item = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    item = (item * allocated[axis]) + inside.offset[axis] + index[axis];
  }
  return item * item_size;
}

}  // namespace ckptlab
