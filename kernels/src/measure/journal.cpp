#include "measure/journal.hpp"

#include <fcntl.h>

#include <utility>

#include "support/mpi.hpp"

namespace ckptlab {

Journal::Journal(Path path, MPI_Comm comm) : path_(std::move(path)), comm_(comm) {}

void Journal::enter(const Json& trial, const std::string& phase) const {
  append({{"event", "phase"}, {"trial", trial.at("id")}, {"phase", phase}});
}

void Journal::end_unavailable(const Json& trial, const std::string& reason) const {
  append({{"event", "end"}, {"trial", trial.at("id")}, {"status", "unavailable"}, {"reason", reason}});
}

void Journal::append(const Json& entry) const {
  // And none is stored before all have arrived, so that it cannot vouch for a rank that then fails.
  MPI_Barrier(comm_);
  if (mpi::is_root(comm_)) {
    // The leading line break ends a line that an earlier crash cut short.
    const auto line = "\n" + entry.dump() + "\n";
    File file(path_, O_WRONLY | O_CREAT);
    file.write_at(file.size(), std::as_bytes(std::span(line)));
    file.sync();
    file.close();
  }
  MPI_Barrier(comm_);
}

}  // namespace ckptlab
