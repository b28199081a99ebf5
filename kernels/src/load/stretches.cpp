#include "load/stretches.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "load/bursts.hpp"

namespace ckptlab {
namespace {

// Asking costs more than a small transfer, and may give the core away.
constexpr double seconds_between_asking = 0.005;

}  // namespace

std::vector<Stretch> run_load(Activity& activity, const Json& load,
                              const std::function<bool()>& told_to_stop) {
  Bursts bursts(load.at("burst_seconds"), load.at("duty"), load.at("seed"));
  const double limit = load.at("max_seconds");
  const auto start = Stopwatch::now();
  double asked_at = 0;
  bool over = false;
  const auto should_work = [&] {
    const auto seconds = as_seconds(Stopwatch::now() - start);
    if (seconds - asked_at > seconds_between_asking) {
      asked_at = seconds;
      over = over || told_to_stop();
    }
    over = over || seconds > limit;
    return !over && bursts.is_on(seconds);
  };

  std::vector<Stretch> stretches;
  while (!over) {
    Stretch stretch{.time = {.begin = Stopwatch::now()}};
    for (std::uint64_t steps = 0; steps < activity.steps_per_flush() && should_work(); ++steps)
      stretch.amount += activity.step();
    if (stretch.amount == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      continue;
    }
    activity.flush();
    stretch.time.end = Stopwatch::now();
    stretches.push_back(stretch);
  }
  return stretches;
}

Share share_within(const std::vector<Stretch>& stretches, Window window) {
  Share share;
  auto stretch =
      std::ranges::upper_bound(stretches, window.begin, {}, [](auto& each) { return each.time.end; });
  for (; stretch != stretches.end() && stretch->time.begin < window.end; ++stretch) {
    const auto [begin, end] = stretch->time;
    const auto inside = std::min(end, window.end) - std::max(begin, window.begin);
    share.active += inside;
    share.amount +=
        std::llround(static_cast<double>(stretch->amount) * as_seconds(inside) / as_seconds(end - begin));
  }
  return share;
}

}  // namespace ckptlab
