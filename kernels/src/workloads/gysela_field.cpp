#include "workloads/gysela_field.hpp"

#include <bit>

#include "workloads/scramble.hpp"

namespace ckptlab {
namespace {

constexpr std::uint64_t noise_bits = 0xffffffff;

}  // namespace

GyselaField::GyselaField(const Index& shape, std::uint64_t mu, std::uint64_t step)
    : shape_(shape), seed_(scramble((step << 32U) + mu + 1)), amplitude_(1.0 / static_cast<double>(mu + 1)) {
  for (std::uint64_t r = 0; r < shape[3]; ++r) radial_profile_.push_back(profile(3, r));
}

// A bell made of basic arithmetic alone: exp() differs in its last bit between C libraries.
double GyselaField::profile(std::size_t axis, std::uint64_t index) const {
  const auto length = static_cast<double>(shape_[axis]);
  const double from_centre = (static_cast<double>((2 * index) + 1) - length) / length;
  return 1.0 / (1.0 + (from_centre * from_centre));
}

void GyselaField::fill_row(const Index& start, std::span<double> row) const {
  const double outer = amplitude_ * profile(0, start[0]) * profile(1, start[1]) * profile(2, start[2]);
  std::uint64_t position = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) position = (position * shape_[axis]) + start[axis];
  const double* radial = &radial_profile_[start[3]];
  const auto first_seed = seed_ + position;
  for (std::size_t r = 0; r < row.size(); ++r) {
    const auto smooth = std::bit_cast<std::uint64_t>(outer * radial[r]);
    row[r] = std::bit_cast<double>((smooth & ~noise_bits) | (scramble(first_seed + r) & noise_bits));
  }
}

}  // namespace ckptlab
