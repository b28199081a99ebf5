#include "support/nodes.hpp"

namespace ckptlab {

Nodes::Nodes(MPI_Comm all) : all_(all), mine_(mpi::Comm::node(all)) {}

Partners Nodes::partners() const {
  // Line the ranks up node by node, whatever the launcher's placement; then a step as long as the
  // fullest node leaves one's own node.
  const auto rank = mpi::rank(all_);
  const auto size = mpi::size(all_);
  const auto by_node = mpi::Comm::split(all_, 0, mpi::min(rank, mine_));
  const auto step = is_single() ? 1 : mpi::max(mpi::size(mine_), all_);
  const auto ahead = (mpi::rank(by_node) + step) % size;
  const auto behind = (mpi::rank(by_node) + size - step) % size;
  const auto sent = std::as_bytes(std::span(&rank, 1));
  Partners partners;
  mpi::exchange(sent, behind, std::as_writable_bytes(std::span(&partners.mine, 1)), ahead, by_node);
  mpi::exchange(sent, ahead, std::as_writable_bytes(std::span(&partners.of, 1)), behind, by_node);
  return partners;
}

mpi::Comm Nodes::swap_places() const {
  return mpi::Comm::split(all_, 0, partners().mine);
}

}  // namespace ckptlab
