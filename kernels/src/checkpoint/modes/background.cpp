#include "checkpoint/modes/background.hpp"

#include <utility>

namespace ckptlab {

Background::Background(const ModeParts& parts)
    : sets_(parts.sets),
      all_(mpi::Comm::duplicate(parts.nodes.all())),
      group_(mpi::Comm::duplicate(parts.variable.group_comm)),
      row_(mpi::Comm::duplicate(parts.variable.row_comm)),
      nodes_(all_) {
  // Even with a file for each rank, committing the set is collective.
  if (!mpi::has_full_thread_support()) throw Unavailable("this MPI lacks MPI_THREAD_MULTIPLE");
}

void Background::run(std::function<void()> work) {
  thread_ = std::jthread([work = std::move(work)] {
    // A thread-safe HDF5 keeps this setting for each thread.
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    work();
  });
}

void Background::store(std::uint64_t number, Variable variable, Moments& moments) {
  variable.group_comm = group_;
  variable.row_comm = row_;
  sets_.store({.number = number, .variables = {std::move(variable)}}, nodes_, moments);
}

void Background::wait() {
  if (thread_.joinable()) thread_.join();
}

}  // namespace ckptlab
