// The values of the distribution function: a pure function of mu, step and global index, so that any
// rank can check any part. docs/methods.md gives the formula.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "support/box.hpp"

namespace ckptlab {

class GyselaField {
 public:
  GyselaField(const Index& shape, std::uint64_t mu, std::uint64_t step);

  // The values from `start` onwards along the last axis.
  void fill_row(const Index& start, std::span<double> row) const;

 private:
  [[nodiscard]] double profile(std::size_t axis, std::uint64_t index) const;

  Index shape_;
  std::uint64_t seed_;
  double amplitude_;
  std::vector<double> radial_profile_;
};

}  // namespace ckptlab
