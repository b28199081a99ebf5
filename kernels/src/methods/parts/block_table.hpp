#pragma once

#include <cstdint>

#include "support/box.hpp"
#include "support/h5.hpp"

namespace ckptlab {

// The datasets `offset` and `extent`: where each of `count` blocks, from number `first` on, lies in the
// global array. In a shared file all ranks call this, and the one that `fills` gives the values.
void write_block_table(hid_t file, const Tiling& tiling, std::uint64_t first, std::uint64_t count,
                       bool fills);

}  // namespace ckptlab
