#pragma once

#include "load/neighbour.hpp"
#include "measure/journal.hpp"
#include "support/json.hpp"
#include "support/nodes.hpp"

namespace ckptlab {

// One start of the kernel for a trial with a time loop. The job's `task` is one of
//   start   run from the initial field;
//   resume  run from the newest whole checkpoint;
//   check   time a cold restart from the last checkpoint, and compare it with an uninterrupted run.
void run_simulation_task(const Json& job, const Json& trial, const Nodes& nodes, const Journal& journal,
                         Neighbour& neighbour);

}  // namespace ckptlab
