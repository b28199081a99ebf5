#include "checkpoint/set_check.hpp"

#include <fcntl.h>

#include <algorithm>
#include <chrono>
#include <format>
#include <ranges>
#include <stdexcept>
#include <thread>

#include "checkpoint/block_checksum.hpp"
#include "checkpoint/manifest.hpp"
#include "support/buffer.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

constexpr std::uint64_t largest_slab = 16U << 20U;

constexpr int max_attempt_count = 3;

// Damage must repeat too, because MPI-IO can hide a read error and return wrong bytes.
Json run_with_retries(const std::function<void()>& check) {
  Json failure;
  for (int attempt = 0; attempt < max_attempt_count; ++attempt) {
    if (failure.contains("read_error")) std::this_thread::sleep_for(std::chrono::seconds(attempt));
    try {
      check();
      return Json::object();
    } catch (const DamagedDataError& error) {
      failure = {{"damage", error.what()}};
    } catch (const std::exception& error) {
      failure = {{"read_error", error.what()}};
    }
  }
  return failure;
}

// Runs each rank's share of a check. All ranks get the first rank's damage, or else throw its read error.
std::expected<void, std::string> run_on_all_ranks(const Path& directory, MPI_Comm comm,
                                                  const std::function<void()>& check) {
  auto failures = Json::object();
  for (const auto& failure : mpi::gather(run_with_retries(check), comm) | std::views::reverse)
    failures.update(failure);
  auto text = failures.dump();
  mpi::broadcast(text, comm);
  failures = Json::parse(text);
  if (failures.contains("damage")) return std::unexpected(failures.at("damage"));
  if (!failures.contains("read_error")) return {};
  throw std::runtime_error(std::format("could not read the set {} in {} attempts: {}", directory.string(),
                                       max_attempt_count, failures.at("read_error").get<std::string>()));
}

std::vector<Json> deal_out(const Json& manifest, std::uint64_t ranks) {
  const Json none = {{"files", Json::array()}, {"blocks", Json::array()}, {"parts", manifest.at("parts")}};
  std::vector<Json> shares(ranks, none);
  for (const auto* const kind : {"files", "blocks"}) {
    std::uint64_t next = 0;
    for (const auto& entry : manifest.at(kind)) shares[next++ % ranks][kind].push_back(entry);
  }
  return shares;
}

void check_file(const Path& folder, const Json& entry) {
  const auto name = entry.at("name").get<std::string>();
  if (!std::filesystem::exists(folder / name)) throw DamagedDataError(name + " is missing");
  const File file(folder / name, O_RDONLY);
  if (entry.at("bytes") != file.size()) {
    throw DamagedDataError(name + " has " + std::to_string(file.size()) + " bytes, not " +
                           entry.at("bytes").dump());
  }
  if (entry.at("xxh3") != file_checksum(file, entry.at("skipped").at(0), entry.at("skipped").at(1))) {
    throw DamagedDataError(name + " fails its checksum");
  }
}

// Through the method's own reader, alone and a slab at a time, so that any rank can check any block.
void check_block(const Path& folder, const Json& entry, Method& method, Variable variable) {
  const auto block = variable.tiling.block(entry.at("block"));
  const auto plane_bytes = block.count() / block.extent[0] * variable.memory.item_size;
  const auto planes = std::clamp<std::uint64_t>(largest_slab / plane_bytes, 1, block.extent[0]);
  const Buffer slab(planes * plane_bytes, Pages::huge);
  variable.group = entry.at("mu");
  variable.group_comm = variable.row_comm = MPI_COMM_SELF;
  BlockChecksum checksum(entry.at("segment_size"));
  for (std::uint64_t first = 0; first < block.extent[0]; first += planes) {
    variable.box = block;
    variable.box.offset[0] += first;
    variable.box.extent[0] = std::min(planes, block.extent[0] - first);
    variable = variable.packed_at(slab.data());
    method.read(folder, {.variables = {variable}});
    checksum.add(variable.memory);
  }
  if (entry.at("xxh3") != checksum.finish()) {
    throw DamagedDataError("block " + entry.at("block").dump() + " of " +
                           entry.value("file", "mu " + entry.at("mu").dump()) + " fails its checksum");
  }
}

}  // namespace

CheckedSet read_set_manifest(const Path& directory, std::uint64_t step, const Variable& like, MPI_Comm comm) {
  std::vector<Json> shares;
  const auto read_on_root = [&] {
    if (!mpi::is_root(comm)) return;
    const auto manifest = read_manifest(directory);
    if (manifest.at("step") != step || manifest.at("shape") != Json(like.tiling.shape)) {
      throw std::runtime_error("it belongs to another step or mesh");
    }
    shares = deal_out(manifest, mpi::size(comm));
  };
  return run_on_all_ranks(directory, comm, read_on_root).transform([&] {
    SetContents set{.tiling = like.tiling, .files = {}, .entries = mpi::scatter(shares, comm)};
    set.tiling.parts = set.entries.at("parts");
    for (const auto& file : set.entries.at("files")) {
      set.files.push_back(
          {.path = directory / file.at("name"), .owned = true, .holds_data = file.at("holds_data")});
    }
    for (const auto& block : set.entries.at("blocks")) {
      if (block.contains("file")) set.files.push_back({.path = directory / block.at("file")});
    }
    return set;
  });
}

CheckedSet check_set(const Path& directory, std::uint64_t step, Method& method, const Variable& like,
                     MPI_Comm comm) {
  return read_set_manifest(directory, step, like, comm).and_then([&](const SetContents& set) {
    auto stored = like;
    stored.tiling = set.tiling;
    const auto check_files = [&] {
      for (const auto& entry : set.entries.at("files")) check_file(directory, entry);
    };
    const auto check_blocks = [&] {
      for (const auto& entry : set.entries.at("blocks")) check_block(directory, entry, method, stored);
    };
    // All metadata first: HDF5 can crash or hang on a damaged file.
    return run_on_all_ranks(directory, comm, check_files)
        .and_then([&] { return run_on_all_ranks(directory, comm, check_blocks); })
        .transform([&] { return set; });
  });
}

}  // namespace ckptlab
