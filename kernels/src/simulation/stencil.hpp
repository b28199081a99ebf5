// The time loop's work: diffusion with a source in the (theta, r) plane, periodic in both. It is bound by
// memory, and gives the same bits under any decomposition.
#pragma once

#include <cstdint>

#include "workloads/workload.hpp"

namespace ckptlab {

// In place. Collective over the variable's group. The variable needs at least one ghost cell.
void advance(const Variable& variable, std::uint64_t sweeps);

// Throws unless the variable is, bit for bit, what `sweeps` sweeps with no interruption make of the initial
// field. Collective over its group.
void require_uninterrupted_state(const Variable& variable, std::uint64_t sweeps);

}  // namespace ckptlab
