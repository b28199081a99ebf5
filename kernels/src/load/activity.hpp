// What one rank of the load does, over and over, in a bounded space.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>

#include "support/json.hpp"

namespace ckptlab {

class Activity {
 public:
  virtual ~Activity() = default;

  // One small piece of work. Returns its bytes or, for metadata, its operations.
  virtual std::uint64_t step() = 0;
  // Until this returns, no step since the last flush counts.
  virtual void flush() = 0;
  [[nodiscard]] virtual std::uint64_t steps_per_flush() const = 0;
  [[nodiscard]] virtual bool is_direct() const { return false; }
};

// Collective over the load's ranks. Makes its files in the load's `folder`, and fills those that it will
// read.
std::unique_ptr<Activity> make_activity(const Json& load, MPI_Comm comm);

}  // namespace ckptlab
