#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "methods/parts/direct_layout.hpp"
#include "methods/parts/segment_io.hpp"
#include "methods/parts/segment_queue.hpp"

namespace ckptlab {
namespace {

View view_of(std::vector<std::uint64_t>& items, const Index& extent) {
  items.resize(Box{.extent = extent}.count());
  return View::dense(reinterpret_cast<std::byte*>(items.data()), sizeof(std::uint64_t), extent);
}

}  // namespace

TEST_CASE("any box of a block comes back from its segments") {
  const Index extent{5, 7, 13, 31};
  // One item in, because a block that happens to be aligned would not go through the staging buffer.
  std::vector<std::uint64_t> padded(Box{.extent = extent}.count() + 1);
  const auto block = std::span(padded).subspan(1);
  const auto stored = View::dense(reinterpret_cast<std::byte*>(block.data()), sizeof(std::uint64_t), extent);
  std::iota(block.begin(), block.end(), 0);
  const auto box =
      GENERATE(Box{.extent = {5, 7, 13, 31}}, Box{.offset = {1, 2, 3, 4}, .extent = {3, 4, 5, 6}},
               Box{.offset = {4, 6, 12, 30}, .extent = {1, 1, 1, 1}},
               Box{.offset = {0, 0, 6, 0}, .extent = {5, 7, 7, 31}});
  const std::uint64_t segment_size = GENERATE(get_page_size(), 9 * get_page_size());
  std::vector<std::uint64_t> copy;
  const auto memory = view_of(copy, box.extent);
  const View wanted{.item_size = sizeof(std::uint64_t), .allocated = extent, .inside = box};

  const Buffer staging(segment_size, Pages::huge);
  for (std::uint64_t first = 0; first < stored.bytes(); first += segment_size) {
    const Segment segment{.first = first, .length = std::min(segment_size, stored.bytes() - first)};
    const auto checksum = segment.pack(stored, staging.bytes());
    const auto take = [&](std::uint64_t start, ConstBytes bytes) { memory.unpack(start, bytes); };
    CHECK(segment.unpack({{wanted, take}}, staging.bytes()) == checksum);
  }

  std::vector<std::uint64_t> expected;
  for (const auto item : block) {
    const Box cell{.offset = {item / 31 / 13 / 7, item / 31 / 13 % 7, item / 31 % 13, item % 31},
                   .extent = {1, 1, 1, 1}};
    if (cell.intersect(box).count() == 1) expected.push_back(item);
  }
  CHECK(copy == expected);
}

TEST_CASE("each segment reaches the second stage in the buffer that the first filled") {
  const SegmentQueue queue(GENERATE(1U, 4U), get_page_size());
  std::vector<std::byte> seen(250);
  const auto fill = [](std::uint64_t segment, Bytes staging) { staging[0] = std::byte(segment); };
  const auto note = [&](std::uint64_t segment, Bytes staging) { seen[segment] = staging[0]; };
  if (GENERATE(true, false)) {
    queue.write(seen.size(), fill, note, [] {});
  } else {
    queue.read(seen.size(), fill, note);
  }
  for (std::size_t segment = 0; segment < seen.size(); ++segment) CHECK(seen[segment] == std::byte(segment));
}

TEST_CASE("an error in one thread ends them all and reaches the caller") {
  const SegmentQueue queue(4, get_page_size());
  const auto fail = [](std::uint64_t segment, Bytes /*staging*/) {
    if (segment == 20) throw std::runtime_error("disk full");
  };
  CHECK_THROWS_WITH(queue.write(100, [](std::uint64_t, Bytes) {}, fail, [] {}), "disk full");
}

TEST_CASE("no part of direct has writers on two hosts, however the ranks are placed") {
  using Hosts = std::vector<std::uint64_t>;
  CHECK(count_single_host_parts(Hosts{7, 7, 7}) == 1);
  CHECK(count_single_host_parts(Hosts{7, 7, 8, 8}) == 2);
  CHECK(count_single_host_parts(Hosts{7, 7, 7, 8, 8, 8, 8, 8}) == 3);
  CHECK(count_single_host_parts(Hosts{7, 8, 7, 8}) == 4);
}

TEST_CASE("the blocks of direct are aligned and never overlap, also past 4 GiB") {
  const DirectLayout layout{.tiling = {.shape = {128, 128, 1023, 511}, .parts = {1, 1, 4, 4}},
                            .item_size = 8,
                            .parts = GENERATE(1U, 3U, 16U),
                            .alignment = 3U << 20U,
                            .segment_size = 4U << 20U};
  for (std::uint64_t block = 0; block < 16; ++block) {
    const auto part = layout.part_of(block);
    const bool last = block + 1 == layout.first_block(part + 1);
    CHECK(layout.address(block) % layout.alignment == 0);
    CHECK(layout.address(block) >= layout.header_bytes(part));
    CHECK(layout.address(block) + layout.block_bytes(block) <=
          (last ? layout.file_bytes(part) : layout.address(block + 1)));
  }
}

}  // namespace ckptlab
