#include "measure/trials.hpp"

#include <algorithm>
#include <chrono>
#include <random>
#include <set>
#include <stdexcept>
#include <thread>
#include <utility>

#include "checkpoint/durability.hpp"
#include "checkpoint/manifest.hpp"
#include "measure/measurement.hpp"

namespace ckptlab {

Trials::Trials(Json job, const Nodes& nodes, const Journal& journal, Neighbour& neighbour)
    : job_(std::move(job)),
      nodes_(nodes),
      journal_(journal),
      neighbour_(neighbour),
      readers_comm_(nodes.swap_places()) {}

void Trials::allocate() {
  written_ = make_workload(job_.at("workload"), nodes_.all());
  for (const auto& stream : written_) read_back_.push_back(stream->seen_from(readers_comm_));
  if (job_.at("warm_up") != job_.at("workload")) small_ = make_workload(job_.at("warm_up"), nodes_.all());
}

void Trials::run(const Json& trial) {
  // Inside the trial, so that running out of memory is a failed row like any other.
  journal_.enter(trial, "set-up");
  if (trial.at("method").is_null()) {
    run_load_alone(trial);
    return;
  }
  std::unique_ptr<Method> method;
  try {
    method = make_method(trial.at("method"), trial.at("settings"));
  } catch (const Unavailable& lack) {
    journal_.end_unavailable(trial, lack.what());
    return;
  }
  if (written_.empty()) allocate();
  require_room(trial.at("folder"), trial.at("disk_bytes"), nodes_);
  Json end = {{"event", "end"}, {"trial", trial.at("id")}, {"status", "ok"}, {"rows", Json::array()}};
  std::vector<StoredFile> kept;
  for (std::size_t stream = 0; stream < written_.size(); ++stream) {
    for (auto& row : measure(trial, *method, stream)) {
      row["stream"] = written_[stream]->name();
      end["rows"].push_back(row);
    }
    journal_.enter(trial, "clean-up");
    std::ranges::copy(method->files(), std::back_inserter(kept));
    if (!job_.at("keep")) discard(std::exchange(kept, {}), trial.at("folder"));
  }
  if (job_.at("keep")) {
    const auto step = written_.back()->produce(trial.at("step"));
    write_manifest(trial.at("folder"), kept, step, Hashing::whole_files, nodes_.all());
  }
  journal_.append(end);
}

void Trials::run_load_alone(const Json& trial) {
  const auto& load = trial.at("load");
  neighbour_.prepare(load);
  settle(trial.at("folder"), nodes_);
  journal_.enter(trial, "load alone");
  Json row = {{"operation", "load"}, {"time", unix_time()}};
  neighbour_.start();
  const auto begin = Stopwatch(nodes_).common_start();
  std::this_thread::sleep_for(std::chrono::duration<double>(load.at("alone_seconds").get<double>()));
  const Window window{.begin = begin, .end = Stopwatch::now()};
  journal_.enter(trial, "end of the load");
  row["load"] = neighbour_.stop({window});
  journal_.append(
      {{"event", "end"}, {"trial", trial.at("id")}, {"status", "ok"}, {"rows", Json::array({row})}});
}

void Trials::discard(const std::vector<StoredFile>& files, const Path& folder) const {
  remove(files, nodes_);
  for (const auto& file : files) {
    std::error_code gone_already;
    if (file.owned && file.path.parent_path() != folder)
      std::filesystem::remove(file.path.parent_path(), gone_already);
  }
  MPI_Barrier(nodes_.all());
}

Json Trials::measure(const Json& trial, Method& method, std::size_t stream) {
  const Path folder = trial.at("folder");
  const auto first = trial.at("step").get<std::uint64_t>();
  auto& writer = *written_[stream];
  auto& reader = *read_back_[stream];

  journal_.enter(trial, "warm-up");
  write_warm_up(method, (small_.empty() ? writer : *small_[stream]).produce(first), folder, nodes_);

  const auto& load = trial.at("load");
  journal_.enter(trial, load.is_null() ? "write" : "set-up of the load");
  neighbour_.prepare(load);
  const auto first_step = writer.produce(first);
  const Steps steps{.count = writer.steps(), .get_step = [&](std::uint64_t index) {
                      return writer.get_later_step(first_step, index);
                    }};
  auto [row, window, flushed] = measure_write(method, steps, folder, nodes_, [&] {
    neighbour_.start();
    // If the watchdog strikes in this phase, the checkpoint has taken at least its time-out.
    if (!load.is_null())
      journal_.append(
          {{"event", "phase"}, {"trial", trial.at("id")}, {"phase", "write"}, {"stream", writer.name()}});
  });
  if (!load.is_null()) {
    journal_.enter(trial, "end of the load");
    row["load"] = neighbour_.stop({window});
  }
  row["files"] =
      row.at("files").get<std::uint64_t>() + check_flushed_files(method, flushed, folder, nodes_.all());

  journal_.enter(trial, "read");
  if (job_.at("check") == "full") return Json::array({row, read_and_check(method, folder, reader, first)});
  check_sample(method, folder, reader, first);
  return Json::array({row});
}

Json Trials::read_and_check(Method& method, const Path& directory, Stream& reader,
                            std::uint64_t first) const {
  const auto blank = reader.blank(first);
  const auto get_step = [&](std::uint64_t index) {
    auto step = blank;
    step.number += step.index = index;
    return step;
  };
  const Steps steps{.count = reader.steps(), .get_step = get_step};
  auto row = measure_cold_read(method, method.files(), steps, directory, nodes_, job_.at("uses_page_cache"));
  reader.check(get_step(steps.count - 1));
  // Each step overwrote the one before, so those are read again to be checked.
  for (std::uint64_t index = 0; index + 1 < steps.count; ++index) {
    reader.blank(first);
    method.read(directory, get_step(index));
    reader.check(get_step(index));
  }
  method.close();
  return row;
}

// The first and last plane of every block, where a short write shows, and two planes that vary by step.
void Trials::check_sample(Method& method, const Path& folder, Stream& reader, std::uint64_t step) const {
  evict(method.files(), nodes_);
  std::mt19937_64 random(step);
  auto sample = reader.blank(step);
  const auto variable = sample.variables.at(0);
  const auto planes = variable.box.extent[0];
  for (const auto plane : std::set<std::uint64_t>{0, planes - 1, random() % planes, random() % planes}) {
    auto box = variable.box;
    box.offset[0] += plane;
    box.extent[0] = 1;
    sample.variables = {variable.part(box)};
    method.read(folder, sample);
    reader.check(sample);
  }
  method.close();
}

}  // namespace ckptlab
