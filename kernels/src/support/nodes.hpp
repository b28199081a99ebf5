// How the ranks of a communicator are spread over nodes.
#pragma once

#include "support/mpi.hpp"

namespace ckptlab {

struct Partners {
  std::uint64_t mine = 0;
  // The rank whose partner this one is.
  std::uint64_t of = 0;
};

class Nodes {
 public:
  explicit Nodes(MPI_Comm all);

  [[nodiscard]] MPI_Comm all() const { return all_; }
  [[nodiscard]] MPI_Comm mine() const { return mine_; }
  [[nodiscard]] bool is_single() const { return mpi::size(mine_) == mpi::size(all_); }
  // True on one rank of each node.
  [[nodiscard]] bool is_leader() const { return mpi::is_root(mine_); }
  // Collective. Each rank's partner is on another node, as far as there are other nodes, and each is the
  // partner of exactly one.
  [[nodiscard]] Partners partners() const;
  // The same ranks, renumbered so that each takes the place of its partner.
  [[nodiscard]] mpi::Comm swap_places() const;

 private:
  MPI_Comm all_;
  mpi::Comm mine_;
};

}  // namespace ckptlab
