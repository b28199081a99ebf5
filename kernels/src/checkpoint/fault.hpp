// The accident that a crash trial stages at one checkpoint. Without one, every call does nothing.
#pragma once

#include <cstdint>
#include <string>

#include "support/json.hpp"
#include "support/stopwatch.hpp"
#include "workloads/workload.hpp"

namespace ckptlab {

class Fault {
 public:
  // `plan` is null, or has kind, step, rank, and a fraction in [0, 1) that says when or how much.
  Fault(const Json& plan, MPI_Comm comm);

  // From the time loop.
  void checkpoint_begins(std::uint64_t step);
  void loop_ends() const;

  // From whichever thread writes the shared set.
  void write_begins(const Step& step);
  void write_ends(std::uint64_t step);
  // On the root only.
  void in_commit(std::uint64_t step, bool renamed) const;
  void committed(std::uint64_t step) const;

 private:
  [[nodiscard]] bool strikes(const char* kind, std::uint64_t step) const;
  void die_within(Moment nanoseconds) const;

  std::string kind_;
  std::uint64_t step_ = 0;
  bool is_victim_ = false;
  double fraction_ = 0;
  Moment last_checkpoint_ = Stopwatch::now();
  Moment write_began_ = 0;
  Moment last_write_took_ = 0;
};

}  // namespace ckptlab
