// Checks a stored set against its manifest, with any number of ranks.
#pragma once

#include <expected>
#include <string>
#include <vector>

#include "methods/method.hpp"

namespace ckptlab {

// One rank's share of a set's manifest.
struct SetContents {
  // How the array was divided when it was written. The same on all ranks.
  Tiling tiling;
  std::vector<StoredFile> files;
  Json entries;
};

// The error says how the set is damaged, and is the same on all ranks.
using CheckedSet = std::expected<SetContents, std::string>;

// Both are collective. `like` gives the variable's name, type and shape. A read error is no evidence of
// damage: the read is retried, and then they throw on all ranks.
CheckedSet read_set_manifest(const Path& directory, std::uint64_t step, const Variable& like, MPI_Comm comm);
CheckedSet check_set(const Path& directory, std::uint64_t step, Method& method, const Variable& like,
                     MPI_Comm comm);

}  // namespace ckptlab
