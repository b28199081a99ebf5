// The metadata of `direct` at the largest published point: 12,288 blocks of 512 MiB. No data is written.
#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <iostream>
#include <numeric>

#include "methods/parts/direct_header.hpp"
#include "methods/parts/direct_index.hpp"
#include "support/h5.hpp"
#include "support/stopwatch.hpp"

namespace ckptlab {

TEST_CASE("a rank's share of the index does not grow with the blocks of a file", "[scale]") {
  // One value of mu as published, a tenth of all ranks, and all of them in one file.
  const auto [along_theta, along_r] =
      GENERATE(table<std::uint64_t, std::uint64_t>({{16, 8}, {48, 32}, {128, 96}}));
  const Tiling tiling{.shape = {128, 128, 64 * along_theta, 64 * along_r},
                      .parts = {1, 1, along_theta, along_r}};
  const DirectLayout layout{.tiling = tiling, .item_size = 8, .segment_size = 4U << 20U};
  const Variable variable{.name = "f", .tiling = tiling, .box = {}, .memory = {}};
  std::vector<std::uint64_t> checksums(tiling.block_count() * layout.segments_per_block());
  std::iota(checksums.begin(), checksums.end(), 0);
  std::vector<Box> boxes;
  boxes.reserve(tiling.block_count());
  for (std::uint64_t block = 0; block < tiling.block_count(); ++block) boxes.push_back(tiling.block(block));
  const auto file = File::in_memory();
  REQUIRE(ftruncate(file.descriptor(), static_cast<off_t>(layout.file_bytes(0))) == 0);

  const auto start = Stopwatch::now();
  DirectHeader(layout, 0, variable, 1).write(file, checksums);
  const auto written = Stopwatch::now();
  const auto messages = deal_index(file.path(), layout, boxes);
  const auto dealt = Stopwatch::now();
  std::filesystem::remove(file.path());

  CHECK(layout.block_bytes(0) == 512U << 20U);
  CHECK(messages.back().size() == 4 + 128 + 1 + 8);
  CHECK(messages.back()[4 + 127] == checksums.back());
  // benchmarks/scale.py reads this.
  std::cout << Json{{"blocks", tiling.block_count()},
                    {"header_seconds", as_seconds(written - start)},
                    {"header_bytes", layout.header_bytes(0)},
                    {"index_seconds", as_seconds(dealt - written)}}
            << '\n';
}

}  // namespace ckptlab
