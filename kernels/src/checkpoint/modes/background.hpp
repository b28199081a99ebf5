// The base of modes that write from a thread, on communicators of its own.
#pragma once

#include <functional>
#include <thread>

#include "checkpoint/mode.hpp"

namespace ckptlab {

class Background : public Mode {
 public:
  explicit Background(const ModeParts& parts);

  void wait() override;

 protected:
  // An exception in `work` ends the program at once: other ranks may be waiting for this one.
  void run(std::function<void()> work);
  // From the thread.
  void store(std::uint64_t number, Variable variable, Moments& moments);
  [[nodiscard]] MPI_Comm all() const { return all_; }

 private:
  Sets& sets_;
  mpi::Comm all_;
  mpi::Comm group_;
  mpi::Comm row_;
  Nodes nodes_;
  std::jthread thread_;
};

}  // namespace ckptlab
