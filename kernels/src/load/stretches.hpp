// Running a load, and what it did within a window of time.
#pragma once

#include <functional>
#include <vector>

#include "load/activity.hpp"
#include "support/stopwatch.hpp"

namespace ckptlab {

// From the first step after a flush to the end of the next flush.
struct Stretch {
  Window time;
  std::uint64_t amount = 0;
};

// Until `told_to_stop`, or for the load's max_seconds.
std::vector<Stretch> run_load(Activity& activity, const Json& load,
                              const std::function<bool()>& told_to_stop);

struct Share {
  std::uint64_t amount = 0;
  Moment active = 0;
};

// A stretch that crosses the window's edge counts in proportion to its time inside.
Share share_within(const std::vector<Stretch>& stretches, Window window);

}  // namespace ckptlab
