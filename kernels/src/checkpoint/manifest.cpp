#include "checkpoint/manifest.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "checkpoint/block_checksum.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

constexpr int format_version = 1;
constexpr std::uint64_t default_segment_size = 4U << 20U;

using Range = std::array<std::uint64_t, 2>;

Range range_of_blocks(const StoredFile& stored, std::uint64_t size) {
  if (!stored.block) return {};
  if (stored.block->blocks_start) return {*stored.block->blocks_start, size};
  const h5::Id file(H5Fopen(stored.path.c_str(), H5F_ACC_RDONLY, h5::file_access()));
  const auto dataset = h5::open_dataset(file, stored.block->dataset);
  const auto address = H5Dget_offset(dataset);
  if (address == HADDR_UNDEF) return {};
  return {address, address + H5Dget_storage_size(dataset)};
}

Json describe_file(const Path& folder, const StoredFile& stored, Hashing hashing) {
  const File file(stored.path, O_RDONLY);
  const auto skipped = hashing == Hashing::around_blocks ? range_of_blocks(stored, file.size()) : Range{};
  return {{"name", stored.path.lexically_relative(folder)},
          {"bytes", file.size()},
          {"holds_data", stored.holds_data},
          {"skipped", skipped},
          {"xxh3", file_checksum(file, skipped[0], skipped[1])}};
}

Json describe_block(const Variable& variable, const std::vector<StoredFile>& files) {
  Json block = {{"mu", variable.group}, {"block", mpi::rank(variable.group_comm)}};
  for (const auto& file : files) {
    if (!file.block) continue;
    const auto& [box, layer] = file.block->region;
    block.update({{"file", file.path.filename()},
                  {"dataset", file.block->dataset},
                  {"layer", layer ? Json(*layer) : Json()},
                  {"start", box.offset},
                  {"extent", box.extent}});
    if (file.block->segment_size > 0) {
      block["segment_size"] = file.block->segment_size;
      block["xxh3"] = BlockChecksum::of_segments(file.block->segment_checksums);
      return block;
    }
  }
  BlockChecksum checksum(default_segment_size);
  checksum.add(variable.memory);
  block.update({{"segment_size", default_segment_size}, {"xxh3", checksum.finish()}});
  return block;
}

std::string own_checksum(Json manifest) {
  manifest.erase("xxh3");
  const auto text = manifest.dump();
  Checksum checksum;
  checksum.add(std::as_bytes(std::span(text)));
  return checksum.hex();
}

}  // namespace

std::string file_checksum(const File& file, std::uint64_t skipped_start, std::uint64_t skipped_end) {
  std::vector<std::byte> room(256U << 10U);
  Checksum checksum;
  for (auto [position, end] : {Range{0, skipped_start}, Range{skipped_end, file.size()}}) {
    for (; position < end; position += room.size()) {
      const auto piece = Bytes(room).first(std::min<std::uint64_t>(room.size(), end - position));
      file.read_at(position, piece);
      checksum.add(piece);
    }
  }
  return checksum.hex();
}

void write_manifest(const Path& folder, const std::vector<StoredFile>& files, const Step& step,
                    Hashing hashing, MPI_Comm comm, const std::function<void(bool)>& midway) {
  Json mine = {{"files", Json::array()}, {"blocks", Json::array()}};
  Json manifest = mine;
  manifest.update({{"format", format_version}, {"step", step.number}});
  if (step.variables.size() == 1 && step.variables[0].tiling.block_count() > 0) {
    const auto& variable = step.variables[0];
    mine["blocks"].push_back(describe_block(variable, files));
    manifest.update({{"shape", variable.tiling.shape}, {"parts", variable.tiling.parts}});
    // A shared file has its final content only when all its writers have flushed.
    MPI_Barrier(variable.group_comm);
  }
  for (const auto& file : files) {
    if (file.owned) mine["files"].push_back(describe_file(folder, file, hashing));
  }
  for (const auto& rank : mpi::gather(mine, comm)) {
    for (const auto& [kind, entries] : rank.items())
      manifest[kind].insert(manifest[kind].end(), entries.begin(), entries.end());
  }
  if (!mpi::is_root(comm)) return;
  manifest["xxh3"] = own_checksum(manifest);
  write_text_durably(folder / manifest_name, manifest.dump(), midway);
}

Json read_manifest(const Path& folder) {
  if (!std::filesystem::exists(folder / manifest_name)) throw DamagedDataError("it was never finished");
  const auto manifest = Json::parse(read_text(folder / manifest_name), nullptr, false);
  if (!manifest.is_object() || manifest.value("xxh3", Json()) != own_checksum(manifest)) {
    throw DamagedDataError(std::string(manifest_name) + " fails its checksum");
  }
  if (manifest.at("format") != format_version) throw std::runtime_error("it has a newer format");
  return manifest;
}

}  // namespace ckptlab
