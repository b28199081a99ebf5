// This process's resident memory, in bytes.
#pragma once

#include <cstdint>

namespace ckptlab {

std::uint64_t resident_bytes();
// Since the last reset.
std::uint64_t peak_resident_bytes();
void reset_peak_resident_bytes();
// Of the whole node.
std::uint64_t get_available_memory();

}  // namespace ckptlab
