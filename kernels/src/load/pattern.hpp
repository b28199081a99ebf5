// Where one rank's block goes, transfer by transfer. The load and the method `plain` share it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/file.hpp"
#include "support/json.hpp"
#include "support/mpi.hpp"

namespace ckptlab {

struct Transfer {
  std::uint64_t in_block = 0;
  std::uint64_t in_file = 0;
  std::uint64_t bytes = 0;
};

class Pattern {
 public:
  // `settings` has files, access and transfer_size. Every rank of `comm` has a block of this size.
  Pattern(const Json& settings, std::uint64_t block, MPI_Comm comm);

  [[nodiscard]] std::uint64_t size() const { return divide_up(block_, transfer_size_); }
  [[nodiscard]] Transfer operator[](std::uint64_t turn) const;

  [[nodiscard]] Path file_in(const Path& folder, const std::string& stem) const;
  [[nodiscard]] bool owns_file() const { return !shared_ || mpi::is_root(comm_); }
  // Collective. Makes the file, which must be new, and opens it for reading and writing.
  [[nodiscard]] File create(const Path& path) const;

 private:
  [[nodiscard]] std::uint64_t number_at(std::uint64_t turn) const;

  MPI_Comm comm_;
  std::uint64_t rank_;
  std::uint64_t ranks_;
  std::uint64_t block_;
  std::uint64_t transfer_size_;
  bool shared_;
  bool contiguous_;
  // Empty unless the access is random.
  std::vector<std::uint64_t> shuffled_;
};

}  // namespace ckptlab
