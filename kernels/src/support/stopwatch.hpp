// Times an operation of all ranks from one common start.
#pragma once

#include <cstdint>
#include <vector>

#include "support/nodes.hpp"

namespace ckptlab {

// Nanoseconds on a clock that all ranks of one node share.
using Moment = std::uint64_t;

constexpr double as_seconds(Moment nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e9;
}

struct Window {
  Moment begin = 0;
  Moment end = 0;
};

class Stopwatch {
 public:
  // Waits for all ranks, and starts.
  explicit Stopwatch(const Nodes& nodes);

  static Moment now();
  // Collective, so call it after the timed part. On the root: each rank's seconds until its `moment`.
  [[nodiscard]] std::vector<double> seconds_until(Moment moment) const;

  // Collective. A rank that waits for a core leaves the barrier late. Counting from its own start would hide
  // that wait, so all count from this: the first start on their node.
  [[nodiscard]] Moment common_start() const;

  // This rank's own seconds since the start.
  [[nodiscard]] double elapsed() const;

 private:
  const Nodes& nodes_;
  Moment start_;
};

}  // namespace ckptlab
