#include "methods/parts/direct_header.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "methods/parts/block_table.hpp"
#include "methods/parts/new_files.hpp"

namespace ckptlab {
namespace {

h5::Id create_image(const File& image) {
  const auto access = h5::file_access();
  // The 1.10 format is the oldest with virtual datasets, and it checksums its own metadata.
  h5::check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  h5::check(H5Pset_sieve_buf_size(access, 0));
  // With no free-space reuse, every allocation lands at the end of the file, which we control.
  const h5::Id creation(H5Pcreate(H5P_FILE_CREATE));
  h5::check(H5Pset_file_space_strategy(creation, H5F_FSPACE_STRATEGY_NONE, false, 1));
  h5::Id file(H5Fcreate(image.path().c_str(), H5F_ACC_TRUNC, creation, access));
  std::filesystem::remove(image.path());
  return file;
}

// Only part 0 of this very checkpoint has this name, so a link to it cannot reach a stranger's array.
std::string unique_alias(const DirectLayout& layout) {
  return "blocks/whole_" + std::to_string(layout.token);
}

std::string get_part_link_name(std::uint64_t part) {
  return "parts/" + zero_padded(part);
}

void create_part_links(hid_t file, const DirectLayout& layout, const Variable& variable) {
  h5::Id(H5Gcreate2(file, "parts", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).close();
  for (std::uint64_t part = 1; part < layout.parts; ++part) {
    h5::check(H5Lcreate_external(layout.file_name(variable, part).c_str(), "/", file,
                                 get_part_link_name(part).c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
}

void create_whole_array(hid_t file, const DirectLayout& layout, const Variable& variable,
                        std::uint64_t step) {
  const auto shape = h5::shape_of(layout.tiling.shape);
  const h5::Id properties(H5Pcreate(H5P_DATASET_CREATE));
  // Older HDF5 versions read a missing part as the fill value, where zeros would pass for data.
  const double missing = std::numeric_limits<double>::quiet_NaN();
  h5::check(H5Pset_fill_value(properties, H5T_NATIVE_DOUBLE, &missing));
  for (std::uint64_t number = 0; number < layout.tiling.block_count(); ++number) {
    const auto block = layout.tiling.block(number);
    const auto part = layout.part_of(number);
    // HDF5 ignores a missing source file, but fails on a broken link in the middle of a source's path.
    const auto source = (part == 0 ? "" : get_part_link_name(part) + "/") + block_dataset(number);
    h5::check(H5Pset_virtual(properties, h5::select(h5::space(shape), {.box = block}), ".", source.c_str(),
                             h5::space(h5::shape_of(block.extent))));
  }
  auto whole = h5::create_dataset(file, variable.name, hdf5_type(variable.type), shape, properties);
  h5::write_attribute(whole, "step", step);
  if (layout.parts > 1) {
    create_part_links(file, layout, variable);
    h5::check(H5Lcreate_hard(whole, ".", file, unique_alias(layout).c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
  whole.close();
}

// Returns the address of the table of checksums, which is filled in later.
std::uint64_t create_index(hid_t file, const DirectLayout& layout) {
  const auto blocks = layout.tiling.block_count();
  write_block_table(file, layout.tiling, 0, blocks, true);
  h5::write_attribute(file, "ckptlab_direct_format", direct_format);
  h5::write_attribute(file, "parts", layout.parts);
  h5::write_attribute(file, "alignment", layout.alignment);
  h5::write_attribute(file, "segment_size", layout.segment_size);
  h5::write_attribute(file, "token", layout.token);
  const h5::Id properties(H5Pcreate(H5P_DATASET_CREATE));
  h5::check(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY));
  return H5Dget_offset(h5::create_dataset(file, "checksums", H5T_NATIVE_UINT64,
                                          {blocks, layout.segments_per_block()}, properties));
}

std::uint64_t end_of(hid_t file) {
  hsize_t end = 0;
  h5::check(H5Fget_filesize(file, &end));
  return end;
}

// HDF5 allocates a dataset at its first write, so one element is written once the file ends at `address`.
void allocate_at(hid_t file, hid_t dataset, Type type, std::uint64_t address) {
  if (end_of(file) > address) throw std::logic_error("the metadata of direct outgrew its room");
  h5::check(H5Fincrement_filesize(file, address - end_of(file)));
  const std::array<std::byte, 16> zero{};
  const auto corner = h5::select(h5::Id(H5Dget_space(dataset)), {.box = {.extent = {1, 1, 1, 1}}});
  h5::check(H5Dwrite(dataset, hdf5_type(type), h5::space({1}), corner, H5P_DEFAULT, zero.data()));
  if (H5Dget_offset(dataset) != address) throw std::logic_error("HDF5 placed a block of direct elsewhere");
}

}  // namespace

DirectHeader::DirectHeader(const DirectLayout& layout, std::uint64_t part, const Variable& variable,
                           std::uint64_t step)
    : image_(File::in_memory()) {
  auto file = create_image(image_);
  h5::Id(H5Gcreate2(file, "blocks", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)).close();
  const auto first = layout.first_block(part);
  const auto end = layout.first_block(part + 1);

  const h5::Id unfilled(H5Pcreate(H5P_DATASET_CREATE));
  h5::check(H5Pset_fill_time(unfilled, H5D_FILL_TIME_NEVER));
  std::vector<h5::Id> blocks;
  for (auto number = first; number < end; ++number) {
    blocks.push_back(h5::create_dataset(file, block_dataset(number), hdf5_type(variable.type),
                                        h5::shape_of(layout.tiling.block(number).extent), unfilled));
  }
  if (part == 0) {
    create_whole_array(file, layout, variable, step);
    checksums_address_ = create_index(file, layout);
  } else {
    h5::check(H5Lcreate_external(layout.file_name(variable, 0).c_str(), unique_alias(layout).c_str(), file,
                                 variable.name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  }
  // Some metadata gets its address only when flushed, and none may land behind the blocks.
  h5::check(H5Fflush(file, H5F_SCOPE_LOCAL));
  used_bytes_ = end_of(file);

  for (auto number = first; number < end; ++number) {
    allocate_at(file, blocks[number - first], variable.type, layout.address(number));
  }
  for (auto& block : blocks) block.close();
  file.close();
  if (image_.size() != layout.address(end - 1) + layout.block_bytes(end - 1)) {
    throw std::logic_error("HDF5 put metadata behind the blocks of direct");
  }
}

void DirectHeader::write(const File& file, std::span<const std::uint64_t> checksums) const {
  image_.write_at(checksums_address_, std::as_bytes(checksums));
  const auto page_size = get_page_size();
  std::vector<std::byte> buffer(round_up(used_bytes_, page_size) + page_size);
  const auto misalignment = reinterpret_cast<std::uintptr_t>(buffer.data()) % page_size;
  const auto bytes = Bytes(buffer).subspan(page_size - misalignment, buffer.size() - page_size);
  image_.read_at(0, bytes);
  file.write_at(0, bytes);
}

}  // namespace ckptlab
