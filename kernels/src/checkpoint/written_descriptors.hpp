// Keeps the descriptors that a method wrote through open after it closes them, so that they can be flushed.
// On BeeGFS, fsync on a newly opened descriptor flushes nothing that another one wrote. HDF5, MPI-IO, ADIOS2
// and PDI open and close their files themselves, so this program defines close(2), which they all call.
#pragma once

#include <set>

#include "support/file.hpp"

namespace ckptlab {

// One exists at a time. It sees the calls of all threads.
class WrittenDescriptors {
 public:
  // Raises the limit on open files and grows their table, which takes milliseconds. Call it before any
  // timing.
  static void reserve_descriptors();

  WrittenDescriptors();
  WrittenDescriptors(const WrittenDescriptors&) = delete;
  WrittenDescriptors& operator=(const WrittenDescriptors&) = delete;
  ~WrittenDescriptors();

  // Flushes and closes them, and keeps no more. Returns the canonical paths of their files.
  std::set<Path> flush();
};

}  // namespace ckptlab
