#include "simulation/simulation.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "measure/measurement.hpp"
#include "simulation/stencil.hpp"
#include "support/memory_use.hpp"

namespace ckptlab {

Simulation::Simulation(const Json& job, const Json& trial, Step field, const Nodes& nodes)
    : nodes_(nodes),
      field_(std::move(field)),
      steps_(job.at("simulation").at("steps")),
      schedule_(job.at("simulation"), nodes),
      sweeps_(job.at("simulation").at("sweeps")),
      all_block_(trial.at("settings").at("mode") == "blocking"),
      last_blocks_(trial.at("settings").at("mode") != "staged" || trial.at("settings").at("portable_last")),
      fault_(job.at("fault"), nodes.all()),
      method_(make_method(trial.at("method"), trial.at("settings"))),
      sets_(trial.at("folder"), *method_, trial.at("settings").at("sets") == "alternate",
            trial.at("disk_bytes"), fault_) {
  const ModeParts parts{.sets = sets_, .method = *method_, .variable = variable(), .nodes = nodes};
  const auto& mode = trial.at("settings").at("mode");
  blocking_ = make_blocking(parts);
  if (mode == "blocking") mode_ = make_blocking(parts);
  if (mode == "async") mode_ = make_async(parts);
  if (mode == "staged")
    mode_ = make_staged(parts, local_.emplace(trial.at("local_folder"), variable().tiling, nodes));
}

void Simulation::warm_up(const Step& sample, bool is_full_size) {
  advance(variable(), 1);
  if (!mode_) return;
  Moments untimed;
  // A mode's buffers fit the field alone, so a smaller sample goes straight to the method.
  auto& mode = is_full_size ? *mode_ : *blocking_;
  mode.start(sample, untimed);
  mode.wait();
  sets_.remove_all(nodes_);
  if (local_) local_->clear();
}

Json Simulation::restart() {
  std::vector<std::string> skipped;
  const auto shared = sets_.find_newest(variable(), nodes_, skipped);
  const auto local =
      local_ ? local_->restore(shared ? shared->step : 0, variable(), nodes_.all(), skipped) : std::nullopt;
  if (local) {
    field_.number = *local;
    // The crash cut its drain short, or the drained set is damaged.
    Moments untimed;
    blocking_->start(field_, untimed);
  } else if (shared) {
    field_.number = shared->step;
    auto stored = field_;
    stored.variables.at(0).tiling = shared->tiling;
    method_->read(shared->directory, stored);
  } else {
    std::string reasons;
    for (const auto& reason : skipped) reasons += "; " + reason;
    throw std::runtime_error("no whole checkpoint to restart from" + reasons);
  }
  return {{"step", field_.number}, {"level", local ? "node-local" : "shared"}, {"skipped", skipped}};
}

double Simulation::time_a_checkpoint() {
  // Each replaces the one before, as those of the loop do.
  Moments moments;
  blocking_->start(field_, moments);
  std::array<Moment, 3> times{};
  for (auto& time : times) {
    const Stopwatch watch(nodes_);
    blocking_->start(field_, moments);
    time = mpi::max(moments.durable - watch.common_start(), nodes_.all());
  }
  sets_.remove_all(nodes_);
  std::ranges::sort(times);
  return as_seconds(times[1]);
}

double Simulation::wait_for_previous() {
  const Stopwatch watch(nodes_);
  mode_->wait();
  MPI_Barrier(nodes_.all());
  return watch.elapsed();
}

// Off the clock, with nothing in flight: the older set may go only once the newer is known to be good.
void Simulation::check_before_replacing() {
  if (sets_.will_replace()) sets_.check_new_sets(variable(), nodes_);
}

// Returns how long the computation stood still for the checkpoint, or 0 if the schedule has put it off.
double Simulation::offer_checkpoint() {
  waited_ += wait_for_previous();
  check_before_replacing();
  const auto delay = schedule_.decide(field_.number);
  if (!delay) return 0;
  method_->take_effective_settings();
  fault_.checkpoint_begins(field_.number);
  auto& checkpoint = checkpoints_.emplace_back(Checkpoint{
      .wait_seconds = std::exchange(waited_, 0), .delay = *delay, .watch = Stopwatch(nodes_), .moments = {}});
  auto& mode = field_.number == steps_ && last_blocks_ ? *blocking_ : *mode_;
  mode.start(field_, checkpoint.moments);
  MPI_Barrier(nodes_.all());
  const double stall = checkpoint.wait_seconds + delay->probe_seconds + checkpoint.watch.elapsed();
  // A check tends to end when a load pauses. Just before a checkpoint, it would be a free wait for quiet.
  if (all_block_ && field_.number < steps_) check_before_replacing();
  return stall;
}

Json Simulation::run() {
  reset_peak_resident_bytes();
  Json times = {{"time", unix_time()}, {"step_seconds", Json::array()}};
  double total = 0;
  while (field_.number < steps_) {
    const Stopwatch watch(nodes_);
    advance(variable(), sweeps_);
    // Stands for the field solver, which couples all values of mu at every step.
    MPI_Barrier(nodes_.all());
    const double seconds = watch.elapsed();
    times["step_seconds"].push_back(seconds);
    total += seconds;
    field_.number += 1;
    if (mode_ && schedule_.is_due(field_.number, seconds)) total += offer_checkpoint();
  }
  if (mode_) total += wait_for_previous();
  fault_.loop_ends();

  times["seconds"] = total;
  times["peak_memory"] = mpi::max(peak_resident_bytes(), nodes_.all());
  times["checkpoints"] = describe_checkpoints();
  if (mode_) {
    times.update(describe_transfer(*method_, method_->files(), field_.bytes(), nodes_.all()));
    times["files"] = times.at("files").get<std::uint64_t>() + sets_.count_unlisted_files(nodes_);
  }
  return times;
}

Json Simulation::describe_checkpoints() {
  auto described = Json::array();
  for (const auto& checkpoint : checkpoints_) {
    described.push_back(checkpoint_times(checkpoint.watch, checkpoint.moments));
    described.back().update({{"wait_seconds", checkpoint.wait_seconds},
                             {"delay_seconds", checkpoint.delay.seconds},
                             {"probe_seconds", checkpoint.delay.probe_seconds}});
  }
  return described;
}

std::vector<Window> Simulation::checkpoint_windows() const {
  std::vector<Window> windows;
  windows.reserve(checkpoints_.size());
  for (const auto& each : checkpoints_)
    windows.push_back({.begin = each.watch.common_start(), .end = each.moments.durable});
  return windows;
}

void Simulation::check() {
  sets_.check_sets_before_current(variable(), nodes_);
  if (!mode_) require_uninterrupted_state(variable(), steps_ * sweeps_);
}

}  // namespace ckptlab
