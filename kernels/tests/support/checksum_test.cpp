#include "support/checksum.hpp"

#include <catch2/catch_test_macros.hpp>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ckptlab {

TEST_CASE("the widest variant, fed in pieces, gives plain XXH3") {
  std::vector<std::byte> data(100'003);
  for (std::size_t index = 0; index < data.size(); ++index) data[index] = std::byte(index * 31 % 251);
  Checksum checksum;
  checksum.add(ConstBytes(data).first(777));
  checksum.add(ConstBytes(data).subspan(777));
  CHECK(checksum.value() == XXH3_64bits(data.data(), data.size()));
}

}  // namespace ckptlab
