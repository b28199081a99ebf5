// A time loop that checkpoints in one mode, from the initial field or from the newest whole checkpoint.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "checkpoint/mode.hpp"
#include "simulation/schedule.hpp"
#include "support/json.hpp"

namespace ckptlab {

// All calls are collective. What they return is complete on the root.
class Simulation {
 public:
  // `field` is the initial state, and stays the simulation's memory. Throws Unavailable.
  Simulation(const Json& job, const Json& trial, Step field, const Nodes& nodes);

  // One untimed step and checkpoint. It leaves the field to be filled again.
  void warm_up(const Step& sample, bool is_full_size);
  // The median of three blocking checkpoints, which are then removed. The same on every rank.
  double time_a_checkpoint();
  Schedule& schedule() { return schedule_; }
  // Says where it restarted from, and what it skipped. Throws if nothing whole is left.
  Json restart();
  // Runs to the last step, and returns the times.
  Json run();
  // Of each checkpoint of the run: from its start until it was durable on this rank.
  [[nodiscard]] std::vector<Window> checkpoint_windows() const;
  // Checks the sets not yet checked, apart from the last, which the next start of the kernel loads and
  // checks. In the mode `none` it checks the field itself.
  void check();

 private:
  struct Checkpoint {
    double wait_seconds;
    Delay delay;
    Stopwatch watch;
    Moments moments;
  };

  [[nodiscard]] const Variable& variable() const { return field_.variables.at(0); }
  double wait_for_previous();
  void check_before_replacing();
  double offer_checkpoint();
  Json describe_checkpoints();

  const Nodes& nodes_;
  Step field_;
  std::uint64_t steps_;
  Schedule schedule_;
  std::uint64_t sweeps_;
  bool all_block_;
  bool last_blocks_;
  Fault fault_;
  std::unique_ptr<Method> method_;
  Sets sets_;
  std::optional<LocalStore> local_;
  std::unique_ptr<Mode> blocking_;
  // Null in the mode `none`.
  std::unique_ptr<Mode> mode_;
  // For the previous checkpoint, since the one that is due fell due.
  double waited_ = 0;
  // A deque, because a thread holds a reference to the last one's moments.
  std::deque<Checkpoint> checkpoints_;
};

}  // namespace ckptlab
