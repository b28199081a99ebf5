// A trial is one method's turn in a round: a warm-up, a timed write, and the read that checks it.
#pragma once

#include <string>

#include "load/neighbour.hpp"
#include "measure/journal.hpp"
#include "methods/method.hpp"
#include "support/json.hpp"
#include "support/nodes.hpp"

namespace ckptlab {

// Runs trials at one point, all on the same arrays. Any failure is an exception, and ends the program:
// the other ranks may be waiting in a collective call that will never return.
class Trials {
 public:
  Trials(Json job, const Nodes& nodes, const Journal& journal, Neighbour& neighbour);

  void run(const Json& trial);

 private:
  void allocate();
  void run_load_alone(const Json& trial);
  void discard(const std::vector<StoredFile>& files, const Path& folder) const;
  Json measure(const Json& trial, Method& method, std::size_t stream);
  Json read_and_check(Method& method, const Path& directory, Stream& reader, std::uint64_t first) const;
  void check_sample(Method& method, const Path& folder, Stream& reader, std::uint64_t step) const;

  Json job_;
  const Nodes& nodes_;
  const Journal& journal_;
  Neighbour& neighbour_;
  mpi::Comm readers_comm_;
  Workload written_;
  Workload read_back_;
  // Empty when the warm-up is at full size.
  Workload small_;
};

}  // namespace ckptlab
