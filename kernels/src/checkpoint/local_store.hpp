// The first two levels of `staged`: this rank's block on its node's own storage, and a copy at its partner.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "support/file.hpp"
#include "support/nodes.hpp"
#include "workloads/workload.hpp"

namespace ckptlab {

// Collective. Throws unless `directory` has space for the blocks of this node's ranks, and the node has the
// memory too if the directory is in memory. Returns whether it is, on any node.
bool require_local_capacity(const Path& directory, std::uint64_t block_bytes, std::uint64_t memory_per_node,
                            const Nodes& nodes);

// Each file is a packed block followed by its XXH3, and gets its name only once it is durable.
class LocalStore {
 public:
  // Collective. `folder` is on each node's own storage.
  LocalStore(const Path& folder, const Tiling& tiling, const Nodes& nodes);

  // Keeps the step before this one too, and drops older ones.
  void write_own(const Step& step) const;
  [[nodiscard]] Path own_file(std::uint64_t step) const { return file("own", step); }

  // Collective over `comm`, which has the ranks of `nodes`.
  void copy_to_partner(std::uint64_t step, ConstBytes own, MPI_Comm comm) const;
  // Loads the newest step after `after` of which every block survives somewhere. Adds to `skipped`.
  std::optional<std::uint64_t> restore(std::uint64_t after, const Variable& into, MPI_Comm comm,
                                       std::vector<std::string>& skipped) const;

  void clear() const;

  static Path folder_of_rank(const Path& folder, const Nodes& nodes);

 private:
  [[nodiscard]] Path file(const char* whose, std::uint64_t step) const;
  [[nodiscard]] std::set<std::uint64_t> steps() const;

  Path folder_;
  // Blocks of one decomposition are of no use to another.
  std::string ending_;
  Partners partners_;
};

}  // namespace ckptlab
