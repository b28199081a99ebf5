#include "methods/parts/new_files.hpp"

namespace ckptlab {

void NewFiles::open(const Path& folder) {
  folder_ = folder;
  files_.clear();
}

void NewFiles::write(const Step& step) {
  for (const auto& variable : step.variables) write_variable(variable, step.number, folder_);
}

void NewFiles::read(const Path& folder, const Step& step) {
  for (const auto& variable : step.variables) read_variable(variable, folder);
}

std::string zero_padded(std::uint64_t number) {
  constexpr std::size_t width = 4;
  auto digits = std::to_string(number);
  if (digits.size() < width) digits.insert(0, width - digits.size(), '0');
  return digits;
}

std::string file_stem(const Variable& variable) {
  return variable.name + "_mu" + zero_padded(variable.group);
}

std::string file_stem(const Variable& variable, const std::string& part, std::uint64_t number) {
  return file_stem(variable) + "_" + part + zero_padded(number);
}

std::uint64_t files_per_group(const Json& setting, const Variable& variable) {
  return setting == "ranks" ? variable.tiling.block_count() : setting.get<std::uint64_t>();
}

hid_t hdf5_type(Type type) {
  switch (type) {
    case Type::float64:
      return H5T_NATIVE_DOUBLE;
    case Type::float32:
      return H5T_NATIVE_FLOAT;
    case Type::int32:
      return H5T_NATIVE_INT32;
  }
  throw std::logic_error("a variable has an unknown type");
}

}  // namespace ckptlab
