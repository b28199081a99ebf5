#include "methods/parts/direct_layout.hpp"

#include <algorithm>

#include "methods/parts/new_files.hpp"

namespace ckptlab {
namespace {

// Upper bounds on HDF5's metadata, about twice what it takes. Building the header checks them.
constexpr std::uint64_t header_base_bytes = 16384;
constexpr std::uint64_t header_bytes_per_block = 1536;

}  // namespace

std::uint64_t DirectLayout::part_of(std::uint64_t block) const {
  return piece_holding(tiling.block_count(), parts, block);
}

std::uint64_t DirectLayout::first_block(std::uint64_t part) const {
  return piece_start(tiling.block_count(), parts, part);
}

std::uint64_t DirectLayout::block_bytes(std::uint64_t block) const {
  return tiling.block(block).count() * item_size;
}

std::uint64_t DirectLayout::segment_count(std::uint64_t block) const {
  return divide_up(block_bytes(block), segment_size);
}

Segment DirectLayout::segment(std::uint64_t block, std::uint64_t number) const {
  const auto first = number * segment_size;
  return {.block_address = address(block),
          .first = first,
          .length = std::min(segment_size, block_bytes(block) - first)};
}

std::uint64_t DirectLayout::header_bytes(std::uint64_t part) const {
  const auto described = part == 0 ? tiling.block_count() : first_block(part + 1) - first_block(part);
  const auto checksums = part == 0 ? described * segments_per_block() * sizeof(std::uint64_t) : 0;
  return round_up(header_base_bytes + (described * header_bytes_per_block) + checksums, alignment);
}

std::uint64_t DirectLayout::address(std::uint64_t block) const {
  const auto part = part_of(block);
  return header_bytes(part) + ((block - first_block(part)) * round_up(block_bytes(0), alignment));
}

std::uint64_t DirectLayout::file_bytes(std::uint64_t part) const {
  const auto last = first_block(part + 1) - 1;
  return address(last) + round_up(block_bytes(last), get_page_size());
}

std::string DirectLayout::file_name(const Variable& variable, std::uint64_t part) const {
  if (part == 0) return file_stem(variable) + ".h5";
  return file_stem(variable, "part", part) + "_" + std::to_string(token) + ".h5";
}

std::uint64_t count_single_host_parts(std::span<const std::uint64_t> hosts) {
  std::vector<std::uint64_t> first_blocks;
  for (std::uint64_t block = 1; block < hosts.size(); ++block) {
    if (hosts[block] != hosts[block - 1]) first_blocks.push_back(block);
  }
  for (auto parts = first_blocks.size() + 1;; ++parts) {
    const auto starts_part = [&](std::uint64_t block) {
      return piece_start(hosts.size(), parts, piece_holding(hosts.size(), parts, block)) == block;
    };
    if (std::ranges::all_of(first_blocks, starts_part)) return parts;
  }
}

std::string block_dataset(std::uint64_t block) {
  return "blocks/" + zero_padded(block);
}

}  // namespace ckptlab
