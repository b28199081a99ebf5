// Each rank's block is contiguous and aligned, and is written by direct I/O. HDF5 writes
// only the metadata, in which a virtual dataset joins the blocks into the global array.
#include <fcntl.h>

#include <numeric>
#include <optional>
#include <random>

#include "methods/parts/direct_header.hpp"
#include "methods/parts/direct_reader.hpp"
#include "methods/parts/new_files.hpp"
#include "methods/parts/segment_io.hpp"
#include "methods/parts/segment_queue.hpp"
#include "support/host_facts.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

class Direct final : public NewFiles {
 public:
  explicit Direct(const Json& settings)
      : files_per_mu_(settings.at("files_per_mu")),
        writes_direct_(settings.at("io") == "direct"),
        reads_direct_(settings.at("io") != "buffered"),
        preallocates_(settings.at("preallocate")),
        // Neighbours that share a page can corrupt each other, and those that share a stripe contend.
        alignment_(std::lcm(settings.at("block_alignment").get<std::uint64_t>(), get_page_size())),
        queue_(settings.at("queue_depth"), settings.at("segment_size")) {}

  [[nodiscard]] bool prefers_packed_memory() const override { return true; }

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    const auto block = mpi::rank(variable.group_comm);
    const auto layout = choose_layout(variable);
    const auto part = layout.part_of(block);
    const bool owner = block == layout.first_block(part);
    auto file = create_part(folder / layout.file_name(variable, part), layout, variable);

    std::vector<std::uint64_t> checksums(layout.segments_per_block());
    std::optional<DirectHeader> header;
    queue_.write(
        layout.segment_count(block),
        [&](std::uint64_t number, Bytes staging) {
          checksums[number] = layout.segment(block, number).pack(variable.memory, staging);
        },
        [&](std::uint64_t number, Bytes staging) {
          layout.segment(block, number).store(file, variable.memory, staging);
        },
        [&] {
          if (owner) header.emplace(layout, part, variable, step);
        });
    // No header may reach storage before the data that it describes, or a lost node would leave a file that
    // opens and reads as zeros.
    file.sync_data();
    const auto all_checksums = mpi::gather(checksums, variable.group_comm);
    if (has_shared_parts(layout)) MPI_Barrier(variable.group_comm);
    if (header) header->write(file, all_checksums);
    file.close();

    note_effective({{"files_per_mu", layout.parts},
                    {"alignment", layout.alignment},
                    {"staged", !needs_no_staging(variable.memory)}});
    checksums.resize(layout.segment_count(block));
    const h5::Region whole{.box = {.extent = variable.box.extent}};
    note_file({.path = file.path(),
               .owned = owner,
               .block = Placement{.dataset = block_dataset(block),
                                  .region = whole,
                                  .segment_size = layout.segment_size,
                                  .segment_checksums = checksums,
                                  .blocks_start = layout.header_bytes(part)}});
  }

  // Reads the blocks themselves: the virtual dataset would hide a missing file and check nothing.
  void read_variable(const Variable& variable, const Path& folder) override {
    const auto index = DirectIndex::read(folder, variable);
    if (index.layout.segment_size != queue_.segment_size()) {
      queue_ = SegmentQueue(queue_.depth(), index.layout.segment_size);
    }
    const auto open_part = [&](std::uint64_t part) {
      return open_file(folder / index.layout.file_name(variable, part), O_RDONLY, index.layout);
    };
    read_direct(index, variable, open_part, queue_, message_buffers_);
  }

 private:
  static bool has_shared_parts(const DirectLayout& layout) {
    return layout.parts < layout.tiling.block_count();
  }

  // Collective.
  DirectLayout choose_layout(const Variable& variable) {
    const auto comm = variable.group_comm;
    const bool is_per_node = files_per_mu_ == "nodes";
    const auto hosts = is_per_node ? mpi::gather(std::vector{host_id_}, comm) : std::vector<std::uint64_t>();
    std::vector<std::uint64_t> chosen;
    if (mpi::is_root(comm)) {
      chosen = {is_per_node ? count_single_host_parts(hosts) : files_per_group(files_per_mu_, variable),
                random_(), alignment_};
    }
    mpi::broadcast(chosen, comm);
    return {.tiling = variable.tiling,
            .item_size = variable.memory.item_size,
            .parts = chosen[0],
            .alignment = chosen[2],
            .segment_size = queue_.segment_size(),
            .token = chosen[1]};
  }

  // Collective. Returns this rank's file, which its first writer has created.
  File create_part(const Path& path, const DirectLayout& layout, const Variable& variable) {
    const auto block = mpi::rank(variable.group_comm);
    const auto part = layout.part_of(block);
    if (block != layout.first_block(part)) {
      MPI_Barrier(variable.group_comm);
      return open_file(path, O_WRONLY, layout);
    }
    auto file = open_file(path, O_WRONLY | O_CREAT | O_EXCL, layout);
    note_effective({{"preallocated", preallocates_ && file.preallocate(layout.file_bytes(part))}});
    if (has_shared_parts(layout)) MPI_Barrier(variable.group_comm);
    return file;
  }

  File open_file(const Path& path, int flags, const DirectLayout& layout) {
    const bool is_aligned = std::gcd(layout.alignment, layout.segment_size) % get_page_size() == 0;
    const bool requests_direct = flags == O_RDONLY ? reads_direct_ : writes_direct_;
    auto direct = requests_direct && is_aligned ? File::open_direct(path, flags) : std::nullopt;
    note_effective({{"io", direct ? "direct" : "buffered"},
                    {"queue_depth", queue_.depth()},
                    {"segment_size", queue_.segment_size()}});
    if (direct) return std::move(*direct);
    if (requests_direct) {
      note_effective({{"buffered_because", is_aligned ? "the file system has no direct I/O"
                                                      : "its segments are not whole pages of this host"}});
    }
    return {path, flags};
  }

  Json files_per_mu_;
  bool writes_direct_;
  bool reads_direct_;
  bool preallocates_;
  std::uint64_t alignment_;
  SegmentQueue queue_;
  std::vector<Buffer> message_buffers_;
  std::uint64_t host_id_ = std::hash<std::string>()(get_host_name());
  std::mt19937_64 random_{std::random_device()()};
};

const bool direct_registered = register_method<Direct>("direct");

}  // namespace
}  // namespace ckptlab
