#include "support/stopwatch.hpp"

#include <chrono>

namespace ckptlab {

Stopwatch::Stopwatch(const Nodes& nodes) : nodes_(nodes) {
  MPI_Barrier(nodes.all());
  start_ = now();
}

Moment Stopwatch::now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double Stopwatch::elapsed() const {
  return as_seconds(now() - start_);
}

Moment Stopwatch::common_start() const {
  return mpi::min(start_, nodes_.mine());
}

std::vector<double> Stopwatch::seconds_until(Moment moment) const {
  std::vector<double> seconds;
  for (const auto nanoseconds : mpi::gather(std::vector{moment - common_start()}, nodes_.all())) {
    seconds.push_back(as_seconds(nanoseconds));
  }
  return seconds;
}

}  // namespace ckptlab
