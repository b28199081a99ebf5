// The competing application. It is other ranks of this same program, so it cannot outlive the launch. They
// sleep until the checkpoint's ranks give them a load to run.
#pragma once

#include <memory>
#include <vector>

#include "load/sides.hpp"
#include "load/stretches.hpp"

namespace ckptlab {

// In a job with no `sides`, every rank checkpoints and no call does anything.
class Neighbour {
 public:
  Neighbour(const Json& job, const Nodes& world);

  [[nodiscard]] bool checkpoints() const { return sides_.checkpoints(); }
  // The ranks that do as this one does.
  [[nodiscard]] MPI_Comm side() const { return side_; }

  // On the ranks that do not checkpoint. Returns once the others have called dismiss().
  void serve();

  // The rest is collective over the checkpoint's ranks, in this order. A checkpoint alone goes through the
  // same steps with a load of no ranks, so that nothing but the load differs.
  void prepare(const Json& load);
  // Returns when the load has had its head start.
  void start();
  // On the root, for each window: its seconds, the load's `amount` in it, and `overlap`.
  Json stop(const std::vector<Window>& windows);
  void dismiss();

 private:
  void take_order(const Json& load);
  void begin();
  void wait_a_margin() const;
  Json account(const std::vector<Window>& windows);

  const Nodes& world_;
  bool present_;
  Sides sides_;
  mpi::Comm side_;
  Json load_;
  std::uint64_t load_count_ = 0;
  std::unique_ptr<mpi::Comm> members_;
  std::unique_ptr<Activity> activity_;
  std::vector<Stretch> stretches_;
  // Clocks differ between nodes, so all times are compared from this common moment.
  Moment origin_ = 0;
};

}  // namespace ckptlab
