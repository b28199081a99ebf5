#pragma once

#include <cstdint>

namespace ckptlab {

// The noise in the workloads' values. Neighbouring inputs give unrelated outputs.
constexpr std::uint64_t scramble(std::uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  value ^= value >> 32U;
  value *= 0xd6e8feb86659fd93;
  return value ^ (value >> 32U);
}

}  // namespace ckptlab
