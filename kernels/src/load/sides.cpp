#include "load/sides.hpp"

#include <stdexcept>

namespace ckptlab {

Sides::Sides(const Json& placement, const Nodes& world) {
  if (placement.is_null()) return;
  const auto nodes = placement.at("nodes").get<std::uint64_t>();
  const auto ranks = placement.at("ranks").get<std::uint64_t>();
  const bool shares_node = placement.at("shares_node");

  const auto leaders = mpi::Comm::split(world.all(), world.is_leader() ? 1 : 0, mpi::rank(world.all()));
  const auto node = mpi::max(world.is_leader() ? mpi::rank(leaders) : 0, world.mine());
  const auto slot = mpi::rank(world.mine());
  const auto taken = node < nodes ? piece_start(ranks, nodes, node + 1) - piece_start(ranks, nodes, node) : 0;
  checkpoints_ = slot < taken;
  on_a_load_node_ = shares_node || node >= nodes;
  node_ = shares_node ? 0 : node - nodes;
  slot_ = slot - taken;
  if (mpi::sum(checkpoints_ ? 1 : 0, world.all()) != ranks)
    throw std::runtime_error("the launcher did not spread the ranks evenly over the nodes");
}

bool Sides::is_in(const Json& load) const {
  return !checkpoints_ && on_a_load_node_ && node_ < load.at("nodes") && slot_ < load.at("ranks_per_node");
}

}  // namespace ckptlab
