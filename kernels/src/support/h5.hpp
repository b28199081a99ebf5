// HDF5 identifiers that close themselves, and HDF5 errors as exceptions.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "support/box.hpp"
#include "support/file.hpp"

namespace ckptlab::h5 {

using Shape = std::vector<hsize_t>;

[[noreturn]] void throw_last_error();

// Passes on the result of an HDF5 call, or throws its error.
template <typename Result>
Result check(Result result) {
  if (result < 0) throw_last_error();
  return result;
}

class Id {
 public:
  explicit Id(hid_t id) : id_(check(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  Id& operator=(Id&&) = delete;
  ~Id();

  // Unlike the destructor, reports errors. Closing a dataset or a file writes buffered data.
  void close();
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

// A box in a dataset. With `layer`, the dataset has one more axis in front, and that is the index on it.
struct Region {
  Box box;
  std::optional<std::uint64_t> layer = std::nullopt;
};

inline Shape shape_of(const Index& extent) {
  return {extent.begin(), extent.end()};
}

// File access properties with HDF5's locking off, since it fails on some Lustre and NFS mounts.
Id file_access();
Id space(const Shape& shape);
// Selects nothing if the region is empty.
Id select(Id space, const Region& region);
Id create_dataset(hid_t parent, const std::string& name, hid_t type, const Shape& shape,
                  hid_t properties = H5P_DEFAULT);
Id open_dataset(hid_t parent, const std::string& name);

// Datasets of 64-bit counts. In a shared file every rank calls write_counts, and only one gives values.
void write_counts(hid_t parent, const std::string& name, const Shape& shape,
                  std::span<const std::uint64_t> values);
Shape shape_of_table(hid_t dataset);
// Of a table that write_counts could have written.
std::vector<std::uint64_t> read_rows(hid_t table, std::uint64_t first, std::uint64_t count);

void write_attribute(hid_t object, const std::string& name, std::span<const std::uint64_t> values);
void write_attribute(hid_t object, const std::string& name, std::uint64_t value);
std::uint64_t read_attribute(hid_t object, const std::string& name);

}  // namespace ckptlab::h5
