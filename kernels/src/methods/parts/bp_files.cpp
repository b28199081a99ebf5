#include "methods/parts/bp_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <string>

namespace ckptlab::bp {
namespace {

constexpr const char* profile_name = "profiling.json";

// BP4 and BP5 make the stream a folder. In BP3 it is the index, with a folder beside it.
Path folder_of(const Path& stream) {
  return std::filesystem::is_directory(stream) ? stream : Path(stream.string() + ".dir");
}

}  // namespace

std::vector<Path> open_files(const Path& stream) {
  const auto folder = std::filesystem::canonical(stream.parent_path()) / stream.filename();
  std::vector<Path> paths;
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed_meanwhile;
    const auto target = std::filesystem::read_symlink(descriptor, closed_meanwhile);
    if (target.string().starts_with(folder.string())) paths.push_back(target);
  }
  return paths;
}

std::vector<Path> index_files(const Path& stream) {
  const auto folder = folder_of(stream);
  std::vector<Path> paths{stream, folder / "md.0", folder / "md.idx", folder / "mmd.0",
                          folder / profile_name};
  std::erase_if(paths, [](const Path& path) { return !std::filesystem::is_regular_file(path); });
  return paths;
}

std::vector<StoredFile> all_files(const Path& stream) {
  const auto index = index_files(stream);
  std::vector<StoredFile> files;
  files.reserve(index.size());
  for (const auto& path : index) files.push_back({.path = path, .owned = true, .holds_data = false});
  for (const auto& entry : std::filesystem::directory_iterator(folder_of(stream))) {
    if (std::ranges::find(index, entry.path()) == index.end())
      files.push_back({.path = entry.path(), .owned = true});
  }
  return files;
}

void remove_reader_profile(const Path& stream) {
  std::error_code ignored;
  std::filesystem::remove(std::format("/tmp/{}_{:x}_{}", stream.filename().string(), getpid(), profile_name),
                          ignored);
}

Json metadata_costs(const Path& stream) {
  std::uint64_t bytes = 0;
  Json costs;
  for (const auto& path : index_files(stream)) {
    if (path.filename() != profile_name) {
      bytes += std::filesystem::file_size(path);
      continue;
    }
    const auto profile = Json::parse(read_text(path), nullptr, false);
    if (!profile.is_array() || profile.empty()) continue;
    const auto& root = profile[0];
    if (root.contains("meta_sort_merge_mus")) {
      costs["metadata_seconds"] = root.value("meta_sort_merge_mus", 0.0) / 1e6;
    } else if (root.contains("ES_mus") && root.contains("ES_WriteData_mus")) {
      costs["metadata_seconds"] = (root.value("ES_mus", 0.0) - root.value("ES_WriteData_mus", 0.0)) / 1e6;
    }
  }
  costs["metadata_bytes"] = bytes;
  return costs;
}

}  // namespace ckptlab::bp
