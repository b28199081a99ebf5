// The first seam: what is written. A workload yields streams, a stream has steps, a step has variables.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "support/box.hpp"
#include "support/json.hpp"
#include "support/view.hpp"

namespace ckptlab {

enum class Type : std::uint8_t { float64, float32, int32 };

constexpr std::uint64_t size_of(Type type) {
  return type == Type::float64 ? 8 : 4;
}

// This rank's share of an array. Each group of ranks (one value of mu) holds an array of its own.
struct Variable {
  std::string name;
  Type type = Type::float64;
  // The global shape, and its division among the ranks that write it. A ragged array has no parts.
  Tiling tiling;
  // How many of the last axes are real.
  std::uint64_t dimensions = axes;
  std::uint64_t group = 0;
  // Zero if the array is the only one of its name.
  std::uint64_t groups = 0;
  // When writing, block number rank(group_comm) of the tiling. When reading, any box.
  Box box;
  View memory;
  MPI_Comm group_comm = MPI_COMM_NULL;
  // The ranks of the group whose boxes differ only along the last axis.
  MPI_Comm row_comm = MPI_COMM_NULL;

  // The same variable, narrowed to a box (in global coordinates) inside its own.
  [[nodiscard]] Variable part(const Box& inner) const;
  // The same variable, with its box packed at `base`.
  [[nodiscard]] Variable packed_at(std::byte* base) const;
};

struct Step {
  std::uint64_t number = 0;
  std::vector<Variable> variables = {};
  std::string stream = {};
  // Its place in the stream, from 0.
  std::uint64_t index = 0;
  // The ranks that take part in the stream; null on the others.
  MPI_Comm comm = MPI_COMM_NULL;
  // How the application itself would lay the stream out in plain files.
  bool file_per_step = true;
  bool file_per_rank = true;

  [[nodiscard]] std::uint64_t bytes() const;
};

class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::uint64_t steps() const = 0;
  // The first step with its true values, to write. It also computes those of all later steps.
  virtual Step produce(std::uint64_t number) = 0;
  // Step `index` of the stream that `first` begins, without touching its data.
  [[nodiscard]] virtual Step get_later_step(const Step& first, std::uint64_t /*index*/) const {
    return first;
  }
  // A step with every value wrong, to read into.
  virtual Step blank(std::uint64_t number) = 0;
  // Throws, naming the first element that is not its true value. The boxes may have been narrowed.
  virtual void check(const Step& step) const = 0;
  // Collective. The stream as it is for this rank's place in `comm`, in the same memory: a step of either
  // overwrites the other's.
  [[nodiscard]] virtual std::unique_ptr<Stream> seen_from(MPI_Comm comm) const = 0;
};

using Workload = std::vector<std::unique_ptr<Stream>>;

// Collective over `comm`.
Workload make_workload(const Json& description, MPI_Comm comm);

}  // namespace ckptlab
