// At which steps a time loop checkpoints. An adaptive schedule computes on while the file system is busy.
#pragma once

#include <memory>
#include <optional>

#include "simulation/load_sensor.hpp"
#include "support/nodes.hpp"

namespace ckptlab {

// What putting a checkpoint off has cost.
struct Delay {
  // Computation that a failure would have lost beyond a fixed schedule's.
  double seconds = 0;
  // The computation stood still for these.
  double probe_seconds = 0;
};

// All calls are collective.
class Schedule {
 public:
  // Fixed, until adapt() is called.
  Schedule(const Json& loop, const Nodes& nodes);

  // Only the root needs a sensor.
  void adapt(std::unique_ptr<LoadSensor> sensor, double slack_seconds);

  // Call after each step. Says whether a checkpoint is due, be it since an earlier step.
  bool is_due(std::uint64_t step, double step_seconds);
  // Call when one is due. Gives its delay if it is to be taken now.
  std::optional<Delay> decide(std::uint64_t step);

 private:
  const Nodes& nodes_;
  std::uint64_t steps_;
  std::uint64_t every_;
  std::optional<double> slack_seconds_;
  std::unique_ptr<LoadSensor> sensor_;
  bool due_ = false;
  Delay delay_;
  double last_step_seconds_ = 0;
};

}  // namespace ckptlab
