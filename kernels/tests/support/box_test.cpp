#include "support/box.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace ckptlab {

TEST_CASE("blocks cover an uneven array exactly once") {
  const Tiling tiling{.shape = {2, 3, 11, 7}, .parts = {1, 1, GENERATE(1U, 4U, 11U), GENERATE(1U, 3U, 7U)}};
  std::uint64_t covered = 0;
  for (std::uint64_t number = 0; number < tiling.block_count(); ++number) {
    const auto block = tiling.block(number);
    covered += block.count();
    CHECK(tiling.blocks_touching(block) == std::vector{number});
    CHECK(block.count() <= tiling.block(0).count());
  }
  CHECK(covered == Box{.extent = tiling.shape}.count());
}

}  // namespace ckptlab
