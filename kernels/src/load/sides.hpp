// Which ranks checkpoint, and which can be the load. It goes by the nodes that the ranks really are on.
#pragma once

#include "support/json.hpp"
#include "support/nodes.hpp"

namespace ckptlab {

class Sides {
 public:
  // `placement` has the checkpoint's nodes and ranks, and says whether the load shares its one node. If it is
  // null, every rank checkpoints. Collective.
  Sides(const Json& placement, const Nodes& world);

  [[nodiscard]] bool checkpoints() const { return checkpoints_; }
  // Whether this rank is in a load with these nodes and ranks_per_node.
  [[nodiscard]] bool is_in(const Json& load) const;

 private:
  bool checkpoints_ = true;
  bool on_a_load_node_ = false;
  // Counted among the load's nodes, and among its ranks on this node.
  std::uint64_t node_ = 0;
  std::uint64_t slot_ = 0;
};

}  // namespace ckptlab
