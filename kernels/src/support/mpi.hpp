// The few MPI operations that ckptlab needs, with C++ types. MPI's own errors abort the program.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "support/json.hpp"
#include "support/view.hpp"

namespace ckptlab::mpi {

// Owns a communicator.
class Comm {
 public:
  static Comm split(MPI_Comm parent, std::uint64_t colour, std::uint64_t key);
  static Comm duplicate(MPI_Comm parent) { return split(parent, 0, 0); }
  // The ranks of `parent` that share this rank's node.
  static Comm node(MPI_Comm parent);

  Comm(Comm&& other) noexcept : comm_(std::exchange(other.comm_, MPI_COMM_NULL)) {}
  Comm(const Comm&) = delete;
  Comm& operator=(const Comm&) = delete;
  Comm& operator=(Comm&&) = delete;
  ~Comm();

  operator MPI_Comm() const { return comm_; }

 private:
  Comm() = default;
  MPI_Comm comm_ = MPI_COMM_NULL;
};

// A barrier for ranks that may wait long. They sleep, where MPI's own would take cores from what is being
// timed.
class Meeting {
 public:
  explicit Meeting(MPI_Comm comm);

  bool is_complete();
  void wait();

 private:
  MPI_Request request_ = MPI_REQUEST_NULL;
};

std::uint64_t rank(MPI_Comm comm);
std::uint64_t size(MPI_Comm comm);
inline bool is_root(MPI_Comm comm) {
  return rank(comm) == 0;
}

std::uint64_t sum(std::uint64_t value, MPI_Comm comm);
// For values below 2^63.
std::uint64_t max(std::uint64_t value, MPI_Comm comm);
std::uint64_t min(std::uint64_t value, MPI_Comm comm);

// Whether any thread may call MPI at any time.
bool has_full_thread_support();

// Sends to one rank while receiving from another, and returns how much of `room` was filled.
Bytes exchange(ConstBytes sent, std::uint64_t to, Bytes room, std::uint64_t from, MPI_Comm comm);

// The root's value replaces everyone else's, size included.
void broadcast(std::string& text, MPI_Comm comm);
void broadcast(std::vector<std::uint64_t>& numbers, MPI_Comm comm);

// On the root, every rank's value in rank order; elsewhere empty.
std::vector<Json> gather(const Json& value, MPI_Comm comm);
// The root gives a value for each rank.
Json scatter(const std::vector<Json>& values, MPI_Comm comm);
std::vector<std::uint64_t> scatter(const std::vector<std::vector<std::uint64_t>>& numbers, MPI_Comm comm);
// Every rank must give the same count of numbers.
std::vector<std::uint64_t> gather(const std::vector<std::uint64_t>& numbers, MPI_Comm comm);

}  // namespace ckptlab::mpi
