// Asking HDF5 for MPI-IO, and finding out what it really did.
#pragma once

#include <mpi.h>

#include <string>

#include "support/h5.hpp"
#include "support/json.hpp"

namespace ckptlab::mpi_io {

// Before MPI_Init. `layer` is "ompio" or "romio".
void select_layer(const std::string& layer);
// Throws Unavailable if this MPI cannot have `layer`.
void require_layer(const std::string& layer);

void use_driver(hid_t file_access, MPI_Comm comm, const Json& hints);
// The layer and the hints in force on an open file.
Json facts_of_file(hid_t file);
// Whether the transfer just made was collective, and if not, why.
Json facts_of_transfer(hid_t transfer);

}  // namespace ckptlab::mpi_io
