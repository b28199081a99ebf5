// When an on-and-off load is on. It follows from the seed alone, so all ranks switch together.
#pragma once

#include <cstdint>

#include "workloads/scramble.hpp"

namespace ckptlab {

class Bursts {
 public:
  // Each burst and each pause lasts from a half to one and a half times its mean. A `burst` of 0 is steady.
  Bursts(double burst, double duty, std::uint64_t seed)
      : burst_(burst), pause_(burst * (1 - duty) / duty), draws_(scramble(seed + 1)) {
    // From a random moment in the past, so that the load is on at the start with probability `duty`.
    switch_at_ = -(10 + (10 * draw())) * (burst_ + pause_);
  }

  // `seconds` must never decrease from one call to the next.
  bool is_on(double seconds) {
    if (burst_ == 0) return true;
    while (switch_at_ <= seconds) {
      on_ = !on_;
      switch_at_ += (0.5 + draw()) * (on_ ? burst_ : pause_);
    }
    return on_;
  }

 private:
  double draw() { return static_cast<double>(scramble(scramble(++draws_)) >> 11U) * 0x1p-53; }

  double burst_;
  double pause_;
  std::uint64_t draws_;
  double switch_at_ = 0;
  bool on_ = false;
};

}  // namespace ckptlab
