// One JSON object a line, appended by the root as things happen, so that a crash loses nothing finished.
#pragma once

#include <mpi.h>

#include "support/file.hpp"
#include "support/json.hpp"

namespace ckptlab {

class Journal {
 public:
  Journal(Path path, MPI_Comm comm);

  // Collective: no rank goes on before the entry is stored, so a crash is never charged to an earlier one.
  void append(const Json& entry) const;
  void enter(const Json& trial, const std::string& phase) const;
  void end_unavailable(const Json& trial, const std::string& reason) const;

 private:
  Path path_;
  MPI_Comm comm_;
};

}  // namespace ckptlab
