// ckptlab-kernel [--mpi-io ompio|romio] [--threads multiple] JOB.json   runs the job's trials
// ckptlab-kernel --describe                                             prints the build's facts
#include <chrono>
#include <cstdlib>
#include <exception>
#include <format>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <thread>

#include "checkpoint/written_descriptors.hpp"
#include "load/neighbour.hpp"
#include "measure/journal.hpp"
#include "measure/trials.hpp"
#include "methods/parts/mpi_io.hpp"
#include "simulation/tasks.hpp"
#include "support/host_facts.hpp"

namespace ckptlab {
namespace {

// Exceptions are left uncaught on purpose. Unwinding would close files, which is collective, and hang.
[[noreturn]] void report_and_abort() {
  std::string reason = "terminated";
  try {
    if (const auto error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::exception& error) {
    reason = error.what();
  }
  std::cerr << "ckptlab-kernel failed: " + reason + "\n";
  // Launchers drop output that they have not yet forwarded when a job aborts.
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  int started = 0;
  MPI_Initialized(&started);
  if (started != 0) MPI_Abort(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

// Rows carry the requested placement, and bandwidth depends on it.
void require_placement(const Json& job, const Nodes& world) {
  const auto node_count = mpi::sum(world.is_leader() ? 1 : 0, world.all());
  const auto max_ranks = mpi::max(mpi::size(world.mine()), world.all());
  if (job.at("nodes") == node_count && job.at("ranks_per_node") == max_ranks) return;
  throw std::runtime_error(
      std::format("the launcher misplaced the ranks: nodes={} and ranks_per_node={} were requested, and it "
                  "gave nodes={} and "
                  "ranks_per_node={}",
                  job.at("nodes").dump(), job.at("ranks_per_node").dump(), node_count, max_ranks));
}

void run_job(const Path& path) {
  std::string text = mpi::is_root(MPI_COMM_WORLD) ? read_text(path) : "";
  mpi::broadcast(text, MPI_COMM_WORLD);
  const auto job = Json::parse(text);
  if (const auto ranks = mpi::size(MPI_COMM_WORLD); job.at("ranks") != ranks) {
    const auto asked = job.at("ranks").dump();
    throw std::runtime_error(
        ranks == 1 ? "the launcher started " + asked + " one-rank programs, not one of " + asked + " ranks"
                   : "the launcher started " + std::to_string(ranks) + " ranks, not " + asked);
  }
  const Nodes world(MPI_COMM_WORLD);
  require_placement(job, world);
  // For get_mpi_io_path. A node that does not see the directory is reported by the first trial.
  std::error_code not_shared;
  std::filesystem::current_path(job.at("scratch").get<Path>(), not_shared);
  WrittenDescriptors::reserve_descriptors();
  Neighbour neighbour(job, world);
  const Nodes nodes(neighbour.side());
  auto started = host_facts(nodes);
  if (job.contains("sides")) {
    const auto both_sides = host_facts(world);
    for (const auto* key : {"hosts", "oversubscribed", "emulated"}) started[key] = both_sides.at(key);
  }
  if (!neighbour.checkpoints()) {
    neighbour.serve();
    return;
  }

  const Journal journal(job.at("journal"), nodes.all());
  started.update({{"event", "started"}, {"software", software_facts()}, {"context", job.at("context")}});
  journal.append(started);
  if (job.contains("simulation")) {
    run_simulation_task(job, job.at("trials").at(0), nodes, journal, neighbour);
  } else {
    Trials trials(job, nodes, journal, neighbour);
    for (const auto& trial : job.at("trials")) trials.run(trial);
  }
  neighbour.dismiss();
  journal.append({{"event", "finished"}});
}

int run(std::span<char*> arguments) {
  if (arguments.size() == 1 && std::string(arguments[0]) == "--describe") {
    auto facts = software_facts();
    facts["methods"] = method_names();
    std::cout << facts.dump() << '\n';
    return 0;
  }
  int threads = MPI_THREAD_FUNNELED;
  for (; arguments.size() > 2; arguments = arguments.subspan(2)) {
    const std::string option = arguments[0];
    if (option == "--mpi-io") {
      mpi_io::select_layer(arguments[1]);
    } else if (option == "--threads") {
      threads = MPI_THREAD_MULTIPLE;
    } else {
      break;
    }
  }
  if (arguments.size() != 1 || arguments[0][0] == '-') {
    std::cerr << "This program is started by `ckptlab run`. `ckptlab-kernel --describe` prints its build.\n";
    return 2;
  }
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, threads, &provided);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  run_job(arguments[0]);
  MPI_Finalize();
  return 0;
}

}  // namespace
}  // namespace ckptlab

// NOLINTNEXTLINE(bugprone-exception-escape): see report_and_abort.
int main(int argc, char** argv) {
  std::set_terminate(ckptlab::report_and_abort);
  return ckptlab::run(std::span(argv, argc).subspan(1));
}
