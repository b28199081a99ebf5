#include "checkpoint/local_store.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cstring>
#include <format>
#include <functional>

#include "methods/parts/new_files.hpp"
#include "support/checksum.hpp"
#include "support/memory_use.hpp"

namespace ckptlab {
namespace {

constexpr std::uint64_t message_size = 4U << 20U;
constexpr std::uint64_t trailer_size = sizeof(std::uint64_t);

using Consumer = std::function<void(ConstBytes)>;

void write_whole(const Path& path, const std::function<void(const Consumer&)>& produce) {
  const auto unfinished = path.parent_path() / "unfinished";
  File file(unfinished, O_WRONLY | O_CREAT | O_TRUNC);
  std::uint64_t size = 0;
  produce([&](ConstBytes piece) {
    file.write_at(size, piece);
    size += piece.size();
  });
  file.sync();
  file.close();
  std::filesystem::rename(unfinished, path);
  sync_folder(path.parent_path());
}

// Collective: sends to one rank while consuming what another sends.
void pass_on(ConstBytes sent, std::uint64_t to, const Consumer& consume, std::uint64_t from, MPI_Comm comm) {
  std::vector<std::byte> room(message_size);
  for (auto messages = divide_up(mpi::max(sent.size(), comm), message_size); messages > 0; --messages) {
    const auto piece = sent.first(std::min<std::uint64_t>(sent.size(), message_size));
    consume(mpi::exchange(piece, to, room, from, comm));
    sent = sent.subspan(piece.size());
  }
}

// The block in a file, or nothing if the file is missing or damaged.
class CheckedBlock {
 public:
  explicit CheckedBlock(const Path& path) {
    if (!std::filesystem::exists(path) || std::filesystem::file_size(path) <= trailer_size) return;
    const auto all = mapping_.emplace(path).bytes();
    std::uint64_t stored = 0;
    std::memcpy(&stored, all.last(trailer_size).data(), trailer_size);
    if (const auto block = all.first(all.size() - trailer_size); Checksum::of(block) == stored)
      bytes_ = block;
  }

  [[nodiscard]] ConstBytes bytes() const { return bytes_; }

 private:
  std::optional<Mapping> mapping_;
  ConstBytes bytes_;
};

std::uint64_t swap_numbers(std::uint64_t sent, std::uint64_t to, std::uint64_t from, MPI_Comm comm) {
  std::uint64_t received = 0;
  mpi::exchange(std::as_bytes(std::span(&sent, 1)), to, std::as_writable_bytes(std::span(&received, 1)), from,
                comm);
  return received;
}

}  // namespace

bool require_local_capacity(const Path& directory, std::uint64_t block_bytes, std::uint64_t memory_per_node,
                            const Nodes& nodes) {
  // A rank's own block and its partner's, of two steps.
  constexpr std::uint64_t blocks_per_rank = 4;
  const auto bytes = mpi::size(nodes.mine()) * blocks_per_rank * mpi::max(block_bytes, nodes.all());
  const auto used_memory = mpi::sum(resident_bytes(), nodes.mine());
  bool is_in_memory = false;
  if (nodes.is_leader()) {
    std::filesystem::create_directories(directory);
    require_space(directory, bytes);
    struct statfs status{};
    is_in_memory = statfs(directory.c_str(), &status) == 0 &&
                   (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
    const auto free_memory =
        std::min(get_available_memory(), memory_per_node - std::min(memory_per_node, used_memory));
    if (is_in_memory && bytes > free_memory) {
      throw std::runtime_error(std::format(
          "node_local ({}) is in memory, where staged needs {} bytes, and {} are free. Set the site's "
          "node_local to a local disk",
          directory.parent_path().string(), bytes, free_memory));
    }
  }
  return mpi::max(is_in_memory ? 1 : 0, nodes.all()) != 0;
}

LocalStore::LocalStore(const Path& folder, const Tiling& tiling, const Nodes& nodes)
    : folder_(folder_of_rank(folder, nodes)),
      ending_("-" + std::to_string(tiling.parts[3]) + "x" + std::to_string(tiling.parts[2])),
      partners_(nodes.partners()) {
  std::filesystem::create_directories(folder_);
  sync_folder(folder);
  sync_folder(folder.parent_path());
}

Path LocalStore::folder_of_rank(const Path& folder, const Nodes& nodes) {
  return folder / ("rank" + zero_padded(mpi::rank(nodes.all())));
}

Path LocalStore::file(const char* whose, std::uint64_t step) const {
  return folder_ / (std::to_string(step) + "-" + whose + ending_);
}

std::set<std::uint64_t> LocalStore::steps() const {
  std::set<std::uint64_t> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (const auto name = entry.path().filename().string(); name.ends_with(ending_))
      found.insert(std::stoull(name));
  }
  return found;
}

void LocalStore::write_own(const Step& step) const {
  auto dropped = steps();
  if (const auto later = dropped.lower_bound(step.number); later != dropped.begin())
    dropped.erase(std::prev(later));
  for (const auto number : dropped) {
    for (const auto* const whose : {"own", "copy"}) std::filesystem::remove(file(whose, number));
  }
  write_whole(own_file(step.number), [&](const Consumer& append) {
    Checksum checksum;
    step.variables.at(0).memory.for_each_packed_piece([&](ConstBytes piece) {
      checksum.add(piece);
      append(piece);
    });
    const auto trailer = checksum.value();
    append(std::as_bytes(std::span(&trailer, 1)));
  });
}

void LocalStore::copy_to_partner(std::uint64_t step, ConstBytes own, MPI_Comm comm) const {
  write_whole(file("copy", step),
              [&](const Consumer& append) { pass_on(own, partners_.mine, append, partners_.of, comm); });
}

std::optional<std::uint64_t> LocalStore::restore(std::uint64_t after, const Variable& into, MPI_Comm comm,
                                                 std::vector<std::string>& skipped) const {
  const auto nobody = mpi::size(comm);
  const auto size = into.memory.bytes();
  for (auto left = steps();;) {
    const auto step = mpi::max(left.empty() ? 0 : *left.rbegin(), comm);
    if (step <= after) return std::nullopt;
    left.erase(step);

    const CheckedBlock own(own_file(step));
    const CheckedBlock copy(file("copy", step));
    const bool has_own = own.bytes().size() == size;
    const bool partner_has_it = swap_numbers(copy.bytes().size(), partners_.of, partners_.mine, comm) == size;
    if (const auto lost = mpi::min(has_own || partner_has_it ? nobody : mpi::rank(comm), comm);
        lost != nobody) {
      skipped.push_back("node-local step " + std::to_string(step) + ": no whole copy of the block of rank " +
                        std::to_string(lost));
      continue;
    }

    std::uint64_t filled = 0;
    const auto load = [&](ConstBytes piece) {
      if (!piece.empty()) into.memory.unpack(filled, piece);
      filled += piece.size();
    };
    const bool copy_is_needed = swap_numbers(has_own ? 0 : 1, partners_.mine, partners_.of, comm) != 0;
    pass_on(copy_is_needed ? copy.bytes() : ConstBytes(), partners_.of, load, partners_.mine, comm);
    if (has_own) load(own.bytes());
    return step;
  }
}

void LocalStore::clear() const {
  std::filesystem::remove_all(folder_);
  std::filesystem::create_directory(folder_);
}

}  // namespace ckptlab
