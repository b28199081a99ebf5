#include "support/h5.hpp"

#include <stdexcept>
#include <string_view>

namespace ckptlab::h5 {
namespace {

// HDF5's POSIX driver wraps the system's message in a long line of addresses and counts.
std::string without_noise(const std::string& description) {
  constexpr std::string_view marker = "error message = '";
  const auto found = description.find(marker);
  if (found == std::string::npos) return description;
  const auto start = found + marker.size();
  return description.substr(0, description.find(':')) + ": " +
         description.substr(start, description.find('\'', start) - start);
}

void write_attribute(hid_t object, const std::string& name, const Id& space, const std::uint64_t* values) {
  Id attribute(H5Acreate2(object, name.c_str(), H5T_STD_U64LE, space, H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, H5T_NATIVE_UINT64, values));
  attribute.close();
}

std::uint64_t element_count(const Id& space) {
  return check(H5Sget_simple_extent_npoints(space));
}

}  // namespace

void throw_last_error() {
  std::vector<std::string> stack;
  const auto collect = [](unsigned /*depth*/, const H5E_error2_t* error, void* lines) -> herr_t {
    static_cast<std::vector<std::string>*>(lines)->push_back(without_noise(error->desc));
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, collect, &stack);
  if (stack.empty()) throw std::runtime_error("HDF5 failed and gave no reason");
  throw std::runtime_error("HDF5: " + stack.front() + " (" + stack.back() + ")");
}

Id::~Id() {
  if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
}

void Id::close() {
  check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)));
}

Id file_access() {
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

Id space(const Shape& shape) {
  return Id(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

Id select(Id space, const Region& region) {
  if (region.box.count() == 0) {
    check(H5Sselect_none(space));
    return space;
  }
  auto start = shape_of(region.box.offset);
  auto count = shape_of(region.box.extent);
  if (region.layer) {
    start.insert(start.begin(), *region.layer);
    count.insert(count.begin(), 1);
  }
  if (std::cmp_not_equal(check(H5Sget_simple_extent_ndims(space)), start.size())) {
    throw std::runtime_error("a dataset has an unexpected number of axes");
  }
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
  return space;
}

Id create_dataset(hid_t parent, const std::string& name, hid_t type, const Shape& shape, hid_t properties) {
  return Id(H5Dcreate2(parent, name.c_str(), type, space(shape), H5P_DEFAULT, properties, H5P_DEFAULT));
}

Id open_dataset(hid_t parent, const std::string& name) {
  return Id(H5Dopen2(parent, name.c_str(), H5P_DEFAULT));
}

void write_counts(hid_t parent, const std::string& name, const Shape& shape,
                  std::span<const std::uint64_t> values) {
  auto dataset = create_dataset(parent, name, H5T_STD_U64LE, shape);
  if (!values.empty())
    check(H5Dwrite(dataset, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  dataset.close();
}

Shape shape_of_table(hid_t dataset) {
  const Id stored(H5Dget_space(dataset));
  Shape shape(std::max(0, H5Sget_simple_extent_ndims(stored)));
  check(H5Sget_simple_extent_dims(stored, shape.data(), nullptr));
  return shape;
}

std::vector<std::uint64_t> read_rows(hid_t table, std::uint64_t first, std::uint64_t count) {
  const Shape start{first, 0};
  const Shape extent{count, shape_of_table(table).at(1)};
  const Id rows(H5Dget_space(table));
  check(H5Sselect_hyperslab(rows, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr));
  std::vector<std::uint64_t> values(extent[0] * extent[1]);
  check(H5Dread(table, H5T_NATIVE_UINT64, space(extent), rows, H5P_DEFAULT, values.data()));
  return values;
}

void write_attribute(hid_t object, const std::string& name, std::span<const std::uint64_t> values) {
  write_attribute(object, name, space({values.size()}), values.data());
}

void write_attribute(hid_t object, const std::string& name, std::uint64_t value) {
  write_attribute(object, name, Id(H5Screate(H5S_SCALAR)), &value);
}

std::uint64_t read_attribute(hid_t object, const std::string& name) {
  const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  if (element_count(Id(H5Aget_space(attribute))) != 1) {
    throw std::runtime_error("the attribute " + name + " is not one number");
  }
  std::uint64_t value = 0;
  check(H5Aread(attribute, H5T_NATIVE_UINT64, &value));
  return value;
}

}  // namespace ckptlab::h5
