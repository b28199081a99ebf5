// The base of methods that stack the blocks of a shared file along a leading rank axis, each padded
// to the largest.
#pragma once

#include "methods/parts/library_io.hpp"

namespace ckptlab {

class Stacked : public LibraryIo {
 public:
  using LibraryIo::LibraryIo;

 protected:
  // The file holds the consecutive blocks of the ranks in `comm`.
  StoredFile write_stacked(const Path& path, MPI_Comm comm, const Variable& variable, std::uint64_t step);
  // Reads what the variable's box has in common with blocks [first, first + count), which the file holds.
  void read_stacked(const Path& path, MPI_Comm comm, const Variable& variable, std::uint64_t first,
                    std::uint64_t count);
};

}  // namespace ckptlab
