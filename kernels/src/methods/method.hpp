// The second seam: how a stream is laid out in files. Timing, flushing and checking are done outside.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "support/file.hpp"
#include "support/h5.hpp"
#include "support/json.hpp"
#include "workloads/workload.hpp"

namespace ckptlab {

// Where an HDF5 reader finds a rank's block.
struct Placement {
  std::string dataset;
  h5::Region region;
  // Given by a method that hashes its blocks anyway, so that nothing hashes them twice.
  std::uint64_t segment_size = 0;
  std::vector<std::uint64_t> segment_checksums = {};
  // Given if the file holds several datasets of blocks: from here on it holds nothing else.
  std::optional<std::uint64_t> blocks_start = std::nullopt;
};

// A file that this rank helped to write.
struct StoredFile {
  Path path;
  // True on exactly one of the ranks that list the file.
  bool owned = false;
  // False for a library's own bookkeeping, which file counts leave out.
  bool holds_data = true;
  std::optional<Placement> block = std::nullopt;
};

// All calls are collective over the communicators of the step's variables.
class Method {
 public:
  virtual ~Method() = default;

  // Begins a stream in an existing, empty folder.
  virtual void open(const Path& folder) = 0;
  virtual void write(const Step& step) = 0;
  // Ends writing, or reading.
  virtual void close() = 0;
  // What this rank wrote to since open().
  [[nodiscard]] virtual std::vector<StoredFile> files() const = 0;
  // The part of those that it must flush. This call is timed, and files() need not be.
  [[nodiscard]] virtual std::vector<Path> files_to_flush() const;
  // What the library reports of the last write, by metric.
  [[nodiscard]] virtual Json costs() const { return Json::object(); }
  // Fills each variable's box from the stream in `folder`.
  virtual void read(const Path& folder, const Step& step) = 0;
  // Whether a mode that copies the field should leave the ghost cells out.
  [[nodiscard]] virtual bool prefers_packed_memory() const { return false; }
  // The settings that took effect on this rank since the last call.
  virtual Json take_effective_settings() = 0;
};

// Thrown by a method's constructor, on all ranks alike, when this build or MPI cannot run it.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::unique_ptr<Method> make_method(const std::string& name, const Json& settings);
std::vector<std::string> method_names();

using MethodFactory = std::unique_ptr<Method> (*)(const Json& settings);
bool add_method(const char* name, MethodFactory factory) noexcept;

template <typename Concrete>
bool register_method(const char* name) noexcept {
  return add_method(name, [](const Json& settings) -> std::unique_ptr<Method> {
    return std::make_unique<Concrete>(settings);
  });
}

}  // namespace ckptlab
