#include "checkpoint/fault.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace ckptlab {
namespace {

void die() {
  kill(getpid(), SIGKILL);
}

// A real disk cannot be filled without harming its other users. This makes writes fail part-way instead.
void limit_file_size(std::uint64_t bytes) {
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  const rlimit limit{.rlim_cur = bytes, .rlim_max = bytes};
  setrlimit(RLIMIT_FSIZE, &limit);
}

}  // namespace

Fault::Fault(const Json& plan, MPI_Comm comm) {
  if (plan.is_null()) return;
  kind_ = plan.at("kind");
  step_ = plan.at("step");
  is_victim_ = plan.at("rank") == mpi::rank(comm);
  fraction_ = plan.at("fraction");
}

bool Fault::strikes(const char* kind, std::uint64_t step) const {
  return is_victim_ && kind_ == kind && step == step_;
}

void Fault::die_within(Moment nanoseconds) const {
  const std::chrono::duration<double, std::nano> delay(fraction_ * static_cast<double>(nanoseconds));
  std::thread([delay] {
    std::this_thread::sleep_for(delay);
    die();
  }).detach();
}

void Fault::checkpoint_begins(std::uint64_t step) {
  const auto now = Stopwatch::now();
  if (strikes("kill", step)) die_within(now - last_checkpoint_);
  last_checkpoint_ = now;
}

void Fault::loop_ends() const {
  if (strikes("kill", step_)) die();
}

void Fault::write_begins(const Step& step) {
  write_began_ = Stopwatch::now();
  if (strikes("kill_in_write", step.number)) die_within(last_write_took_);
  if (strikes("kill_before_write", step.number)) die();
  // On every rank, since MPI-IO may choose any of them to write.
  if (kind_ == "full_disk" && step.number == step_) {
    limit_file_size(static_cast<std::uint64_t>(fraction_ * static_cast<double>(step.bytes())));
  }
}

void Fault::write_ends(std::uint64_t step) {
  if (strikes("kill_in_write", step)) die();
  last_write_took_ = Stopwatch::now() - write_began_;
}

void Fault::in_commit(std::uint64_t step, bool renamed) const {
  if (kind_ == "kill_in_commit" && step == step_ && renamed == (fraction_ >= 0.5)) die();
}

void Fault::committed(std::uint64_t step) const {
  if (strikes("kill_after_commit", step)) die();
}

}  // namespace ckptlab
