// The checkpoint sets of one simulation on the shared file system: a directory for each.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "checkpoint/durability.hpp"
#include "checkpoint/fault.hpp"
#include "checkpoint/set_check.hpp"

namespace ckptlab {

// A step that is written again gets a new directory. So a damaged set can stay, and no path is created twice,
// which other GlusterFS clients would resolve to the deleted file.
struct SetId {
  std::uint64_t step = 0;
  std::uint64_t attempt = 1;

  // "step-0005", then "step-0005-2".
  [[nodiscard]] std::string get_directory_name() const;
  auto operator<=>(const SetId&) const = default;
};

// Collective. Newest first.
std::vector<SetId> list_sets(const Path& directory, MPI_Comm comm);

struct FoundSet {
  std::uint64_t step = 0;
  Path directory;
  Tiling tiling;
};

// All calls are collective, and come from one thread at a time.
class Sets {
 public:
  // With `alternate`, a new set replaces all but the current one.
  Sets(Path directory, Method& method, bool alternate, std::uint64_t set_bytes, Fault& fault);

  // The set becomes current in one step, after all its files are durable.
  void store(const Step& step, const Nodes& nodes, Moments& moments);

  // Whether the next store() would delete a set.
  [[nodiscard]] bool will_replace() const { return alternate_ && known_.size() > 1; }
  // Reads back the sets that were stored since the last call, and throws if one is damaged. Then it removes
  // the damaged sets that they supersede.
  void check_new_sets(const Variable& like, const Nodes& nodes);
  // The same, but leaves the current set unread for a timed load, which must find it in no reader's cache.
  void check_sets_before_current(const Variable& like, const Nodes& nodes);

  // Makes the newest set whose checksums hold current. Adds a message to `skipped` for each newer one.
  std::optional<FoundSet> find_newest(const Variable& like, const Nodes& nodes,
                                      std::vector<std::string>& skipped);

  // On the root: how many files the last store() wrote that its method does not list.
  [[nodiscard]] std::uint64_t count_unlisted_files(const Nodes& nodes) const;
  void remove_all(const Nodes& nodes);

 private:
  [[nodiscard]] Path get_directory(SetId set) const { return directory_ / set.get_directory_name(); }
  void remove_set(SetId set, const std::vector<StoredFile>& files, const Nodes& nodes) const;

  Path directory_;
  Method& method_;
  bool alternate_;
  std::uint64_t set_bytes_;
  Fault& fault_;
  // Every set that was not found damaged, with this rank's files in it if this process wrote them.
  std::map<SetId, std::vector<StoredFile>> known_;
  std::set<SetId> damaged_;
  std::map<std::uint64_t, std::uint64_t> last_attempt_by_step_;
  std::optional<SetId> current_;
  std::vector<SetId> unchecked_;
  std::set<Path> last_flushed_;
};

}  // namespace ckptlab
