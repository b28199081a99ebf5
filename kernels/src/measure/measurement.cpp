#include "measure/measurement.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <ranges>
#include <set>

#include "measure/network_inflow.hpp"

namespace ckptlab {
namespace {

double slowest(const std::vector<double>& seconds) {
  return seconds.empty() ? 0 : std::ranges::max(seconds);
}

// Runs steps back to back, each from a barrier, and exchanges their times only afterwards.
class StepTimer {
 public:
  // Starts the clock of the whole span, which is that of the first step.
  StepTimer(const Steps& steps, const Nodes& nodes) : steps_(steps), nodes_(nodes) {
    watches_.reserve(steps.count);
    ends_.reserve(steps.count);
    watches_.emplace_back(nodes);
  }

  void run_steps(const std::function<void(const Step&)>& transfer) {
    for (std::uint64_t index = 0; index < steps_.count; ++index) {
      const auto step = steps_.get_step(index);
      bytes_ += step.bytes();
      if (index > 0) watches_.emplace_back(nodes_);
      transfer(step);
      ends_.push_back(Stopwatch::now());
    }
  }

  [[nodiscard]] const Stopwatch& get_span_watch() const { return watches_.front(); }
  [[nodiscard]] std::uint64_t get_bytes() const { return bytes_; }

  // Collective.
  void add_step_seconds(Json& row) const {
    if (steps_.count < 2) return;
    for (const auto& [watch, end] : std::views::zip(watches_, ends_))
      row["step_seconds"].push_back(slowest(watch.seconds_until(end)));
  }

 private:
  const Steps& steps_;
  const Nodes& nodes_;
  std::vector<Stopwatch> watches_;
  std::vector<Moment> ends_;
  std::uint64_t bytes_ = 0;
};

// One value for each setting on which the ranks agree, and a list of the values where they do not.
Json merge_ranks(const Json& mine, MPI_Comm comm) {
  std::map<std::string, std::set<Json>> seen;
  for (const auto& rank : mpi::gather(mine, comm)) {
    for (const auto& [key, value] : rank.items()) seen[key].insert(value);
  }
  Json merged = Json::object();
  for (const auto& [key, values] : seen) merged[key] = values.size() == 1 ? *values.begin() : Json(values);
  return merged;
}

}  // namespace

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Json checkpoint_times(const Stopwatch& watch, const Moments& moments) {
  const auto until_durable = watch.seconds_until(moments.durable);
  const auto until_closed = watch.seconds_until(moments.closed);
  Json times = {{"seconds", slowest(until_durable)},
                {"rank_seconds", until_durable},
                {"close_seconds", slowest(until_closed)},
                {"rank_close_seconds", until_closed},
                {"stall_seconds", slowest(watch.seconds_until(moments.resumed))}};
  if (moments.copied != 0) times["copy_seconds"] = slowest(watch.seconds_until(moments.copied));
  return times;
}

Json describe_transfer(Method& method, const std::vector<StoredFile>& files, std::uint64_t bytes,
                       MPI_Comm comm) {
  Json described = {{"bytes", mpi::sum(bytes, comm)}};
  for (const bool data : {true, false}) {
    const auto counts = [&](const StoredFile& file) { return file.owned && file.holds_data == data; };
    described[data ? "files" : "index_files"] = mpi::sum(std::ranges::count_if(files, counts), comm);
  }
  described["effective_settings"] = merge_ranks(method.take_effective_settings(), comm);
  return described;
}

TimedWrite measure_write(Method& method, const Steps& steps, const Path& directory, const Nodes& nodes,
                         const std::function<void()>& ready) {
  Json row = {{"operation", "write"}, {"time", unix_time()}};
  settle(directory, nodes);
  method.take_effective_settings();
  ready();
  Moments moments;
  StepTimer timer(steps, nodes);
  const auto write_steps = [&] { timer.run_steps([&](const Step& step) { method.write(step); }); };
  auto flushed = write_durably(method, write_steps, directory, nodes, moments);
  moments.resumed = moments.durable;

  const Window window{.begin = timer.get_span_watch().common_start(), .end = moments.durable};
  row.update(checkpoint_times(timer.get_span_watch(), moments));
  timer.add_step_seconds(row);
  row.update(describe_transfer(method, method.files(), timer.get_bytes(), nodes.all()));
  row["costs"] = method.costs();
  return {.row = row, .window = window, .flushed = std::move(flushed)};
}

Json measure_cold_read(Method& method, const std::vector<StoredFile>& files, const Steps& steps,
                       const Path& directory, const Nodes& nodes, bool uses_page_cache) {
  auto cached_fraction = evict(files, nodes);
  method.take_effective_settings();
  Json row = {{"operation", "read"}, {"time", unix_time()}};
  const NetworkInflow inflow(nodes);
  StepTimer timer(steps, nodes);
  timer.run_steps([&](const Step& step) { method.read(directory, step); });
  method.close();
  const auto seconds = timer.get_span_watch().seconds_until(Stopwatch::now());

  MPI_Barrier(nodes.all());
  const auto inflow_bytes = inflow.count_bytes();
  row.update({{"seconds", slowest(seconds)}, {"rank_seconds", seconds}});
  timer.add_step_seconds(row);
  row.update(describe_transfer(method, files, timer.get_bytes(), nodes.all()));
  if (!uses_page_cache)
    cached_fraction = infer_cached_fraction(inflow_bytes, row.at("bytes"), row.at("files"));
  row["cached_fraction"] = cached_fraction ? Json(*cached_fraction) : Json();
  return row;
}

}  // namespace ckptlab
