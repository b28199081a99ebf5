// Properties of random meshes and decompositions, from fixed seeds.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "support/view.hpp"

namespace ckptlab {
namespace {

Index up_to(const Index& most, std::mt19937_64& random) {
  Index drawn{};
  for (std::size_t axis = 0; axis < axes; ++axis) drawn[axis] = 1 + (random() % most[axis]);
  return drawn;
}

View view_of(std::vector<std::uint64_t>& items, const Index& extent) {
  items.resize(Box{.extent = extent}.count());
  return View::dense(reinterpret_cast<std::byte*>(items.data()), sizeof(std::uint64_t), extent);
}

void copy(const View& from, const View& to) {
  std::vector<std::byte> packed(from.bytes());
  from.pack(0, packed);
  to.unpack(0, packed);
}

}  // namespace

TEST_CASE("a box touches exactly the blocks that it meets, and they are nearly equal") {
  std::mt19937_64 random(GENERATE(range(0, 200)));
  const auto shape = up_to({4, 5, 23, 29}, random);
  const Tiling tiling{.shape = shape, .parts = up_to(shape, random)};
  const Tiling other{.shape = shape, .parts = up_to(shape, random)};
  const auto box = other.block(random() % other.block_count());
  std::vector<std::uint64_t> met;
  std::uint64_t covered = 0;
  std::uint64_t widest_difference = 0;
  for (std::uint64_t number = 0; number < tiling.block_count(); ++number) {
    const auto block = tiling.block(number);
    if (block.intersect(box).count() > 0) met.push_back(number);
    covered += block.intersect(box).count();
    for (std::size_t axis = 0; axis < axes; ++axis)
      widest_difference = std::max(widest_difference, tiling.largest_block()[axis] - block.extent[axis]);
  }
  CHECK(tiling.blocks_touching(box) == met);
  CHECK(covered == box.count());
  CHECK(widest_difference <= 1);
}

TEST_CASE("streaming copies move the same bytes as plain ones, however the rows lie") {
  std::mt19937_64 random(GENERATE(range(0, 100)));
  const auto shape = up_to({2, 3, 5, 70}, random);
  const Tiling tiling{.shape = shape,
                      .parts = up_to({1, 1, 1, std::min<std::uint64_t>(shape[3], 3)}, random)};
  const auto box = tiling.block(random() % tiling.block_count());
  std::vector<std::uint64_t> source;
  std::vector<std::uint64_t> plain;
  std::vector<std::uint64_t> streamed;
  const auto from = view_of(source, shape).part(box);
  std::iota(source.begin(), source.end(), 1);
  copy(from, view_of(plain, shape).part(box));

  std::vector<std::byte> packed(from.bytes());
  from.pack_streaming(packed);
  const auto to = view_of(streamed, shape).part(box);
  const auto cut = random() % packed.size();
  to.unpack_streaming(0, ConstBytes(packed).first(cut));
  to.unpack_streaming(cut, ConstBytes(packed).subspan(cut));
  CHECK(streamed == plain);
}

TEST_CASE("an array comes through any change of decomposition") {
  std::mt19937_64 random(GENERATE(range(0, 100)));
  const auto shape = up_to({3, 4, 11, 13}, random);
  const Tiling written{.shape = shape, .parts = up_to(shape, random)};
  const Tiling read{.shape = shape, .parts = up_to(shape, random)};
  std::vector<std::uint64_t> before;
  std::vector<std::uint64_t> after;
  const auto source = view_of(before, shape);
  const auto target = view_of(after, shape);
  std::iota(before.begin(), before.end(), 1);
  for (std::uint64_t reader = 0; reader < read.block_count(); ++reader) {
    for (const auto number : written.blocks_touching(read.block(reader))) {
      const auto block = written.block(number);
      const auto common = block.intersect(read.block(reader));
      std::vector<std::uint64_t> items;
      const auto stored = view_of(items, block.extent);
      copy(source.part(block), stored);
      copy(stored.part(common.relative_to(block.offset)), target.part(common));
    }
  }
  CHECK(after == before);
}

}  // namespace ckptlab
