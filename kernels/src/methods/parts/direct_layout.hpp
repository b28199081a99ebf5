// Where everything lies in the files of `direct`. Each rank works this out alone, so that data can flow
// before any HDF5 metadata exists. A file is a header, then its blocks in slots of equal size.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "methods/parts/segment_io.hpp"
#include "support/box.hpp"
#include "workloads/workload.hpp"

namespace ckptlab {

struct DirectLayout {
  Tiling tiling;
  std::uint64_t item_size = 0;
  std::uint64_t parts = 1;
  std::uint64_t alignment = get_page_size();
  // Blocks are checksummed and moved in segments of this many bytes.
  std::uint64_t segment_size = 0;
  // Makes the names of part files unique: HDF5 looks in the working folder for one that is missing.
  std::uint64_t token = 0;

  [[nodiscard]] std::uint64_t part_of(std::uint64_t block) const;
  [[nodiscard]] std::uint64_t first_block(std::uint64_t part) const;
  [[nodiscard]] std::uint64_t block_bytes(std::uint64_t block) const;
  [[nodiscard]] std::uint64_t segments_per_block() const { return segment_count(0); }
  [[nodiscard]] std::uint64_t segment_count(std::uint64_t block) const;
  [[nodiscard]] Segment segment(std::uint64_t block, std::uint64_t number) const;
  // Room for the metadata. That of part 0 also describes the whole array.
  [[nodiscard]] std::uint64_t header_bytes(std::uint64_t part) const;
  [[nodiscard]] std::uint64_t address(std::uint64_t block) const;
  [[nodiscard]] std::uint64_t file_bytes(std::uint64_t part) const;
  [[nodiscard]] std::string file_name(const Variable& variable, std::uint64_t part) const;
};

// The fewest parts for which no file has writers on two hosts. `hosts` identifies the host of each block.
std::uint64_t count_single_host_parts(std::span<const std::uint64_t> hosts);

std::string block_dataset(std::uint64_t block);

}  // namespace ckptlab
