#include "simulation/schedule.hpp"

#include <utility>

#include "support/stopwatch.hpp"

namespace ckptlab {

Schedule::Schedule(const Json& loop, const Nodes& nodes)
    : nodes_(nodes), steps_(loop.at("steps")), every_(loop.at("checkpoint_every")) {}

void Schedule::adapt(std::unique_ptr<LoadSensor> sensor, double slack_seconds) {
  sensor_ = std::move(sensor);
  slack_seconds_ = slack_seconds;
}

bool Schedule::is_due(std::uint64_t step, double step_seconds) {
  last_step_seconds_ = step_seconds;
  if (due_) delay_.seconds += step_seconds;
  due_ = due_ || step % every_ == 0 || step == steps_;
  return due_;
}

std::optional<Delay> Schedule::decide(std::uint64_t step) {
  // A checkpoint never waits into the next one's step, so that both schedules take the same number.
  if (slack_seconds_ && (step + 1) % every_ != 0 && step + 1 < steps_) {
    const Stopwatch watch(nodes_);
    const bool waits =
        sensor_ && delay_.seconds + last_step_seconds_ <= *slack_seconds_ && sensor_->is_busy();
    const bool all_wait = mpi::max(waits ? 1 : 0, nodes_.all()) == 1;
    delay_.probe_seconds += watch.elapsed();
    if (all_wait) return std::nullopt;
  }
  due_ = false;
  return std::exchange(delay_, {});
}

}  // namespace ckptlab
