// Where a measurement came from: the build, the libraries and the hosts.
#pragma once

#include "support/json.hpp"
#include "support/nodes.hpp"

namespace ckptlab {

std::string get_host_name();

// Needs no MPI_Init.
Json software_facts();
// Collective; the result is on the root.
Json host_facts(const Nodes& nodes);

}  // namespace ckptlab
