#include "checkpoint/durability.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "checkpoint/written_descriptors.hpp"

namespace ckptlab {
namespace {

struct Residency {
  std::uint64_t sampled = 0;
  std::uint64_t cached = 0;
};

// By sample, since every rank of a shared file looks at it and the file may hold terabytes.
void sample_residency(const File& file, Residency& residency) {
  constexpr std::uint64_t samples = 256;
  const auto size = file.size();
  void* const mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (mapped == MAP_FAILED) return;
  const auto page = get_page_size();
  for (std::uint64_t offset = 0; offset < size; offset += round_up(divide_up(size, samples), page)) {
    unsigned char state = 0;
    if (mincore(static_cast<std::byte*>(mapped) + offset, 1, &state) != 0) break;
    residency.sampled += 1;
    residency.cached += state & 1U;
  }
  munmap(mapped, size);
}

}  // namespace

std::set<Path> write_durably(Method& method, const std::function<void()>& write_steps, const Path& directory,
                             const Nodes& nodes, Moments& moments) {
  WrittenDescriptors descriptors;
  method.open(directory);
  write_steps();
  method.close();
  moments.closed = Stopwatch::now();
  // Every rank flushes, because MPI-IO may have chosen any of them to write for the others.
  auto flushed = descriptors.flush();
  // The C library closes its streams without calling close, so those files are opened again.
  for (const auto& path : method.files_to_flush()) {
    if (flushed.insert(path).second) File(path, O_RDONLY).sync();
  }
  std::set<Path> parents;
  for (const auto& path : flushed) parents.insert(path.parent_path());
  parents.erase(directory);
  for (const auto& parent : parents) sync_folder(parent);
  MPI_Barrier(nodes.mine());
  if (nodes.is_leader()) sync_folder(directory);
  moments.durable = Stopwatch::now();
  return flushed;
}

std::set<Path> write_durably(Method& method, const Step& step, const Path& directory, const Nodes& nodes,
                             Moments& moments) {
  return write_durably(method, [&] { method.write(step); }, directory, nodes, moments);
}

void drop_stale_pages(const std::vector<StoredFile>& files, const Nodes& nodes) {
  if (nodes.is_single()) return;
  // A file's writers are consecutive ranks, so one that spans nodes includes a node's first rank as a
  // non-owner.
  const bool shares_file = nodes.is_leader() && !std::ranges::all_of(files, &StoredFile::owned);
  if (mpi::max(shares_file ? 1 : 0, nodes.all()) == 0) return;
  for (const auto& stored : files) File(stored.path, O_RDONLY).evict();
  MPI_Barrier(nodes.all());
}

std::uint64_t check_flushed_files(const Method& method, const std::set<Path>& flushed, const Path& directory,
                                  MPI_Comm comm) {
  Json report = {{"flushed", Json::array()}, {"owned", Json::object()}};
  for (const auto& path : flushed) {
    if (path.native().starts_with((directory / "").native()))
      report["flushed"].push_back(path.lexically_relative(directory));
  }
  for (const auto& file : method.files()) {
    if (file.owned) report["owned"][file.path.lexically_relative(directory)] = file_size(file.path);
  }
  const auto reports = mpi::gather(report, comm);
  std::set<std::string> unlisted;
  for (const auto& rank : reports) unlisted.merge(rank.at("flushed").get<std::set<std::string>>());
  for (const auto& rank : reports) {
    for (const auto& [name, size] : rank.at("owned").items()) {
      if (unlisted.erase(name) == 0 && size > 0)
        throw std::runtime_error("no rank flushed " + name + ", so the time would not be durable");
    }
  }
  // A library may have removed its temporary files since.
  return std::ranges::count_if(unlisted, [&](const auto& name) { return exists(directory / name); });
}

void write_warm_up(Method& method, const Step& step, const Path& directory, const Nodes& nodes,
                   const std::function<void(const Path&)>& use) {
  const auto subdirectory = directory / ("warm-up-" + step.stream);
  if (mpi::is_root(nodes.all())) std::filesystem::create_directory(subdirectory);
  MPI_Barrier(nodes.all());
  Moments untimed;
  write_durably(method, step, subdirectory, nodes, untimed);
  // A library may write its last index file on another rank than the one that lists it.
  MPI_Barrier(nodes.all());
  drop_stale_pages(method.files(), nodes);
  use(subdirectory);
  remove(method.files(), nodes);
  if (mpi::is_root(nodes.all())) std::filesystem::remove_all(subdirectory);
  MPI_Barrier(nodes.all());
}

void require_room(const Path& folder, std::uint64_t bytes, const Nodes& nodes) {
  if (nodes.is_leader() && !std::filesystem::is_directory(folder)) {
    throw std::runtime_error("the scratch folder is not shared: this rank's node does not see " +
                             folder.string());
  }
  settle(folder, nodes);
  if (mpi::is_root(nodes.all())) require_space(folder, bytes);
}

void settle(const Path& folder, const Nodes& nodes) {
  if (nodes.is_leader()) File(folder, O_RDONLY | O_DIRECTORY).sync_file_system();
  MPI_Barrier(nodes.all());
}

void remove(const std::vector<StoredFile>& files, const Nodes& nodes) {
  MPI_Barrier(nodes.all());
  for (const auto& stored : files) {
    if (stored.owned) std::filesystem::remove(stored.path);
  }
  MPI_Barrier(nodes.all());
}

std::optional<double> evict(const std::vector<StoredFile>& files, const Nodes& nodes) {
  MPI_Barrier(nodes.all());
  for (const auto& stored : files) File(stored.path, O_RDONLY).evict();
  MPI_Barrier(nodes.all());
  Residency residency;
  for (const auto& stored : files) {
    if (stored.holds_data) sample_residency(File(stored.path, O_RDONLY), residency);
  }
  const auto sampled = mpi::sum(residency.sampled, nodes.all());
  const auto cached = mpi::sum(residency.cached, nodes.all());
  if (sampled == 0) return std::nullopt;
  return static_cast<double>(cached) / static_cast<double>(sampled);
}

}  // namespace ckptlab
