#include "simulation/tasks.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "measure/measurement.hpp"
#include "simulation/simulation.hpp"
#include "simulation/stencil.hpp"
#include "support/buffer.hpp"
#include "support/memory_use.hpp"

namespace ckptlab {
namespace {

// The least that `async` could stall: all ranks copy as many bytes as the field has, at once.
Json time_bare_copy(const View& field, const Nodes& nodes) {
  const Buffer copy(field.bytes(), Pages::huge);
  std::vector<double> seconds;
  for (int pass = 0; pass < 2; ++pass) {
    const Stopwatch watch(nodes);
    std::memcpy(copy.data(), field.base, copy.size());
    seconds = watch.seconds_until(Stopwatch::now());
  }
  return seconds.empty() ? Json() : Json(std::ranges::max(seconds));
}

// As when a node is replaced. On a single node that would leave no partner, so there one rank loses its part.
void lose_local_folder(const Path& folder, std::uint64_t victim, const Nodes& nodes) {
  const bool is_victim = mpi::rank(nodes.all()) == victim;
  if (nodes.is_single() ? is_victim : mpi::max(is_victim ? 1 : 0, nodes.mine()) != 0) {
    std::filesystem::remove_all(LocalStore::folder_of_rank(folder, nodes));
  }
}

void free_local_storage(const Json& trial, const Nodes& nodes) {
  MPI_Barrier(nodes.all());
  // Emulated nodes share the folder, so another may be removing it too.
  std::error_code ignored;
  if (nodes.is_leader()) std::filesystem::remove_all(trial.at("local_folder").get<Path>(), ignored);
  MPI_Barrier(nodes.all());
}

// A study may give a time in seconds, or in checkpoints as long as this one's on a quiet file system.
double seconds_of(const Json& span, double checkpoint_seconds) {
  return span.at("seconds").get<double>() + (span.at("checkpoints").get<double>() * checkpoint_seconds);
}

// Starts the load and the adaptive schedule, if the trial has them. Returns the times that they were given.
Json set_the_scene(const Json& job, const Json& trial, Simulation& simulation, const Nodes& nodes,
                   Neighbour& neighbour) {
  const auto& settings = trial.at("settings");
  const auto& loop = job.at("simulation");
  auto load = trial.at("load");
  const bool adapts = settings.at("schedule") == "adaptive";
  Json scene = Json::object();
  if (!adapts && load.is_null()) return scene;

  const double quiet = scene["quiet_checkpoint_seconds"] = simulation.time_a_checkpoint();
  if (!load.is_null()) scene["burst_seconds"] = load["burst_seconds"] = seconds_of(load.at("burst"), quiet);
  neighbour.prepare(load);
  settle(trial.at("folder"), nodes);
  if (adapts) {
    std::unique_ptr<LoadSensor> sensor;
    if (mpi::is_root(nodes.all())) {
      sensor = settings.at("sensor") == "probe" ? make_probe(trial.at("folder"))
                                                : make_command_sensor(job.at("busy_command"));
    }
    const double slack = scene["slack_seconds"] = seconds_of(loop.at("slack"), quiet);
    simulation.schedule().adapt(std::move(sensor), slack);
  }
  return scene;
}

void simulate(const Json& job, const Json& trial, const Nodes& nodes, const Journal& journal,
              Neighbour& neighbour) {
  const Path folder = trial.at("folder");
  const bool resumes = job.at("task") == "resume";
  const auto workload = make_workload(job.at("workload"), nodes.all());
  auto& stream = *workload.at(0);
  const auto field = resumes ? stream.blank(0) : stream.produce(0);
  Json extras = {{"event", "simulated"}, {"trial", trial.at("id")}};
  if (resumes && job.contains("lost_rank"))
    lose_local_folder(trial.at("local_folder"), job.at("lost_rank"), nodes);
  if (!resumes) {
    // An earlier trial that failed may have left files on nodes that only the kernel reaches.
    free_local_storage(trial, nodes);
    require_room(folder, trial.at("disk_bytes"), nodes);
  }
  auto local_storage = Json::object();
  if (!resumes && trial.at("settings").at("mode") == "staged") {
    const bool is_in_memory =
        require_local_capacity(trial.at("local_folder"), field.bytes(), job.at("memory_per_node"), nodes);
    local_storage["node_local"] = is_in_memory ? "memory" : "disk";
  }
  if (!resumes && trial.at("settings").at("mode") == "async") {
    extras["memcpy_seconds"] = time_bare_copy(field.variables.at(0).memory, nodes);
  }
  extras["memory_before"] = mpi::max(resident_bytes(), nodes.all());
  Simulation simulation(job, trial, field, nodes);

  if (resumes) {
    journal.enter(trial, "restart");
    auto restarted = simulation.restart();
    restarted.update({{"event", "restarted"}, {"trial", trial.at("id")}});
    journal.append(restarted);
  } else {
    journal.enter(trial, "warm-up");
    const bool is_full = job.at("warm_up") == job.at("workload");
    const auto small = is_full ? Workload() : make_workload(job.at("warm_up"), nodes.all());
    simulation.warm_up(is_full ? field : small.at(0)->produce(0), is_full);
    stream.produce(0);
    extras["scene"] = set_the_scene(job, trial, simulation, nodes, neighbour);
    extras["scene"].update(local_storage);
    settle(folder, nodes);
  }

  journal.enter(trial, "time loop");
  // A loop that was cut in two gives no times, so it needs no load.
  if (!resumes) neighbour.start();
  auto times = simulation.run();
  if (!resumes) times["load"] = neighbour.stop(simulation.checkpoint_windows());
  journal.enter(trial, "read-back");
  simulation.check();
  free_local_storage(trial, nodes);
  times.update(extras);
  journal.append(times);
}

void check_last_set(const Json& job, const Json& trial, const Nodes& nodes, const Journal& journal) {
  const auto steps = job.at("simulation").at("steps").get<std::uint64_t>();
  const auto readers = nodes.swap_places();
  const auto workload = make_workload(job.at("workload"), readers);
  auto field = workload.at(0)->blank(steps);
  auto& variable = field.variables.at(0);
  const auto method = make_method(trial.at("method"), trial.at("settings"));
  const Path trial_directory = trial.at("folder");
  const auto directory = trial_directory / list_sets(trial_directory, nodes.all()).at(0).get_directory_name();
  const auto require_valid = [](const CheckedSet& set) {
    if (!set) throw std::runtime_error("the last set is damaged: " + set.error());
    return *set;
  };

  journal.enter(trial, "warm-up");
  const auto small = make_workload(job.at("warm_up"), nodes.all());
  const auto sample = small.at(0)->produce(0);
  write_warm_up(*method, sample, trial_directory, nodes,
                [&](const Path& path) { method->read(path, sample); });

  // The check comes after the timed read, since it leaves the set in caches that cannot be emptied.
  journal.enter(trial, "read");
  const auto set = require_valid(read_set_manifest(directory, steps, variable, nodes.all()));
  auto stored = field;
  stored.variables.at(0).tiling = set.tiling;
  const Steps last{.get_step = [&](std::uint64_t) { return stored; }};
  auto row = measure_cold_read(*method, set.files, last, directory, nodes, job.at("uses_page_cache"));
  journal.enter(trial, "check of the last set");
  require_valid(check_set(directory, steps, *method, variable, readers));

  journal.enter(trial, "comparison with an uninterrupted run");
  require_uninterrupted_state(variable, steps * job.at("simulation").at("sweeps").get<std::uint64_t>());
  journal.append({{"event", "checked"}, {"trial", trial.at("id")}, {"row", row}});
}

}  // namespace

void run_simulation_task(const Json& job, const Json& trial, const Nodes& nodes, const Journal& journal,
                         Neighbour& neighbour) {
  journal.enter(trial, "set-up");
  try {
    if (job.at("task") == "check") {
      check_last_set(job, trial, nodes, journal);
    } else {
      simulate(job, trial, nodes, journal, neighbour);
    }
  } catch (const Unavailable& lack) {
    journal.end_unavailable(trial, lack.what());
  }
}

}  // namespace ckptlab
