#include "support/view.hpp"

#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace ckptlab {
namespace {

// Whole cache lines of the target go straight to memory, without being fetched first.
void copy_streaming(std::byte* to, const std::byte* from, std::uint64_t size) {
  std::uint64_t done = 0;
#ifdef __x86_64__
  constexpr std::uint64_t line = 64;
  done = std::min(size, -reinterpret_cast<std::uintptr_t>(to) % line);
  if (done > 0) std::memcpy(to, from, done);
  for (; done + line <= size; done += line) {
    for (auto at = done; at < done + line; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
#endif
  if (done < size) std::memcpy(to + done, from + done, size - done);
}

void end_streaming() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

}  // namespace

View View::part(const Box& box) const {
  View smaller = *this;
  smaller.inside.extent = box.extent;
  for (std::size_t axis = 0; axis < axes; ++axis) smaller.inside.offset[axis] += box.offset[axis];
  return smaller;
}

std::size_t View::run_axis() const {
  std::size_t axis = axes - 1;
  while (axis > 0 && inside.extent[axis] == allocated[axis]) --axis;
  return axis;
}

std::uint64_t View::run_bytes() const {
  auto run = item_size;
  for (auto axis = run_axis(); axis < axes; ++axis) run *= inside.extent[axis];
  return run;
}

std::uint64_t View::packed_before(std::uint64_t offset) const {
  auto array_stride = Box{.extent = allocated}.count() * item_size;
  auto packed_stride = bytes();
  std::uint64_t before = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    array_stride /= allocated[axis];
    packed_stride /= inside.extent[axis];
    const auto index = offset / array_stride;
    offset %= array_stride;
    if (index < inside.offset[axis]) break;
    before += std::min(index - inside.offset[axis], inside.extent[axis]) * packed_stride;
    if (index >= inside.offset[axis] + inside.extent[axis]) break;
  }
  return before;
}

void View::pack(std::uint64_t first, Bytes to) const {
  auto* next = to.data();
  for_each_run(first, to.size(), [&](std::uint64_t offset, std::uint64_t size) {
    std::memcpy(next, base + offset, size);
    next += size;
  });
}

void View::for_each_packed_piece(const std::function<void(ConstBytes)>& visit) const {
  std::vector<std::byte> room(256U << 10U);
  for (std::uint64_t done = 0; done < bytes(); done += room.size()) {
    const auto piece = Bytes(room).first(std::min<std::uint64_t>(room.size(), bytes() - done));
    pack(done, piece);
    visit(piece);
  }
}

void View::pack_streaming(Bytes to) const {
  auto* next = to.data();
  for_each_run(0, to.size(), [&](std::uint64_t offset, std::uint64_t size) {
    copy_streaming(next, base + offset, size);
    next += size;
  });
  end_streaming();
}

void View::unpack_streaming(std::uint64_t first, ConstBytes from) const {
  const auto* next = from.data();
  for_each_run(first, from.size(), [&](std::uint64_t offset, std::uint64_t size) {
    copy_streaming(base + offset, next, size);
    next += size;
  });
  end_streaming();
}

void View::unpack(std::uint64_t first, ConstBytes from) const {
  const auto* next = from.data();
  for_each_run(first, from.size(), [&](std::uint64_t offset, std::uint64_t size) {
    std::memcpy(base + offset, next, size);
    next += size;
  });
}

}  // namespace ckptlab
