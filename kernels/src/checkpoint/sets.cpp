#include "checkpoint/sets.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "checkpoint/manifest.hpp"

namespace ckptlab {

std::string SetId::get_directory_name() const {
  return attempt == 1 ? std::format("step-{:04}", step) : std::format("step-{:04}-{}", step, attempt);
}

std::vector<SetId> list_sets(const Path& directory, MPI_Comm comm) {
  std::vector<std::uint64_t> numbers;
  if (mpi::is_root(comm)) {
    for (const auto& entry : std::filesystem::directory_iterator(directory)) {
      const auto name = entry.path().filename().string();
      if (!name.starts_with("step-")) continue;
      const auto suffix = name.substr(name.find('-') + 1);
      const auto separator = suffix.find('-');
      numbers.push_back(std::stoull(suffix));
      numbers.push_back(separator == std::string::npos ? 1 : std::stoull(suffix.substr(separator + 1)));
    }
  }
  mpi::broadcast(numbers, comm);
  std::vector<SetId> sets;
  for (const auto pair : numbers | std::views::chunk(2))
    sets.push_back({.step = pair[0], .attempt = pair[1]});
  std::ranges::sort(sets, std::greater());
  return sets;
}

Sets::Sets(Path directory, Method& method, bool alternate, std::uint64_t set_bytes, Fault& fault)
    : directory_(std::move(directory)),
      method_(method),
      alternate_(alternate),
      set_bytes_(set_bytes),
      fault_(fault) {}

void Sets::store(const Step& step, const Nodes& nodes, Moments& moments) {
  for (const auto set : known_ | std::views::keys | std::ranges::to<std::vector>()) {
    if (set.step == step.number || (alternate_ && set != current_))
      remove_set(set, known_.extract(set).mapped(), nodes);
  }

  const SetId set{.step = step.number, .attempt = ++last_attempt_by_step_[step.number]};
  const auto directory = get_directory(set);
  if (mpi::is_root(nodes.all())) {
    require_space(directory_, set_bytes_);
    std::filesystem::create_directory(directory);
    sync_folder(directory_);
  }
  MPI_Barrier(nodes.all());

  fault_.write_begins(step);
  last_flushed_ = write_durably(method_, step, directory, nodes, moments);
  fault_.write_ends(step.number);
  drop_stale_pages(method_.files(), nodes);
  write_manifest(directory, method_.files(), step, Hashing::around_blocks, nodes.all(),
                 [&](bool renamed) { fault_.in_commit(step.number, renamed); });
  MPI_Barrier(nodes.all());
  moments.durable = Stopwatch::now();
  fault_.committed(step.number);

  known_[set] = method_.files();
  current_ = set;
  unchecked_.push_back(set);
}

void Sets::remove_set(SetId set, const std::vector<StoredFile>& files, const Nodes& nodes) const {
  const bool is_root = mpi::is_root(nodes.all());
  if (is_root) std::filesystem::remove(get_directory(set) / manifest_name);
  remove(files, nodes);
  if (is_root) std::filesystem::remove_all(get_directory(set));
}

void Sets::remove_all(const Nodes& nodes) {
  for (const auto& [set, files] : std::exchange(known_, {})) remove_set(set, files, nodes);
  current_.reset();
  unchecked_.clear();
}

std::uint64_t Sets::count_unlisted_files(const Nodes& nodes) const {
  // After a restart from the last step, this process has stored nothing.
  if (!current_ || mpi::sum(last_flushed_.size(), nodes.all()) == 0) return 0;
  return check_flushed_files(method_, last_flushed_, get_directory(*current_), nodes.all());
}

void Sets::check_new_sets(const Variable& like, const Nodes& nodes) {
  // From storage: the writer's client may hold the data in a cache that cannot be emptied.
  const auto readers = nodes.swap_places();
  for (const auto set : std::exchange(unchecked_, {})) {
    evict(known_.at(set), nodes);
    const auto checked = check_set(get_directory(set), set.step, method_, like, readers);
    if (!checked) {
      throw std::runtime_error(
          std::format("wrong data read back from the set of step {}: {}", set.step, checked.error()));
    }
    evict(checked->files, nodes);
    while (!damaged_.empty() && *damaged_.begin() < set)
      remove_set(damaged_.extract(damaged_.begin()).value(), {}, nodes);
  }
}

void Sets::check_sets_before_current(const Variable& like, const Nodes& nodes) {
  // A loop that was restarted gives no times, and its damaged sets wait for this check.
  if (damaged_.empty() && !unchecked_.empty()) {
    evict(known_.at(unchecked_.back()), nodes);
    unchecked_.pop_back();
  }
  check_new_sets(like, nodes);
}

std::optional<FoundSet> Sets::find_newest(const Variable& like, const Nodes& nodes,
                                          std::vector<std::string>& skipped) {
  const auto sets = list_sets(directory_, nodes.all());
  for (const auto set : sets) {
    known_.try_emplace(set);
    last_attempt_by_step_.try_emplace(set.step, set.attempt);
  }
  for (const auto set : sets) {
    const auto checked = check_set(get_directory(set), set.step, method_, like, nodes.all());
    if (checked) {
      current_ = set;
      return FoundSet{.step = set.step, .directory = get_directory(set), .tiling = checked->tiling};
    }
    known_.erase(set);
    damaged_.insert(set);
    skipped.push_back(std::format("step {}: {}", set.step, checked.error()));
  }
  return std::nullopt;
}

}  // namespace ckptlab
