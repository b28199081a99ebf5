#include "load/activity.hpp"

#include <fcntl.h>

#include <cstring>
#include <format>
#include <numeric>
#include <stdexcept>

#include "load/pattern.hpp"
#include "methods/parts/new_files.hpp"
#include "support/buffer.hpp"
#include "workloads/scramble.hpp"

namespace ckptlab {
namespace {

class Transfers final : public Activity {
 public:
  Transfers(const Json& load, MPI_Comm comm)
      : pattern_(load, load.at("block"), comm),
        file_(pattern_.create(pattern_.file_in(load.at("folder"), "load"))),
        // Huge pages are aligned, as direct I/O needs.
        buffer_(load.at("transfer_size"), Pages::huge),
        reads_(load.at("operation") == "read"),
        steps_per_flush_(divide_up(pattern_.size(), load.at("flushes_per_pass"))),
        stamp_(scramble(mpi::rank(comm) + 1)) {
    // Noise, so that no file system can compress it.
    const std::span words(reinterpret_cast<std::uint64_t*>(buffer_.data()), buffer_.size() / sizeof(stamp_));
    for (auto& word : words) word = scramble(stamp_++);
    if (reads_) fill(load, comm);
    const bool requests_direct = load.at("io") == "direct";
    const bool is_aligned =
        std::gcd(load.at("block").get<std::uint64_t>(), buffer_.size()) % get_page_size() == 0;
    if ((reads_ || requests_direct) && is_aligned) {
      if (auto direct = File::open_direct(file_.path(), reads_ ? O_RDONLY : O_WRONLY)) {
        file_ = std::move(*direct);
        direct_ = true;
      }
    }
    // Only the page cache can be emptied. Any other would serve a read load, and the servers would see none.
    if (!direct_ && (requests_direct || (reads_ && !load.at("uses_page_cache")))) {
      throw std::runtime_error(is_aligned
                                   ? "this file system refuses the load's direct I/O"
                                   : std::format("the load needs direct I/O, so its transfer_size and block "
                                                 "must be multiples of the page size, {}",
                                                 get_page_size()));
    }
  }

  std::uint64_t step() override {
    const auto transfer = pattern_[turn_++ % pattern_.size()];
    const auto bytes = buffer_.bytes().first(transfer.bytes);
    if (reads_) {
      file_.read_at(transfer.in_file, bytes);
    } else {
      // No two transfers are alike, so that no file system can skip one.
      std::memcpy(bytes.data(), &++stamp_, sizeof(stamp_));
      file_.write_at(transfer.in_file, bytes);
    }
    return transfer.bytes;
  }

  void flush() override {
    if (!reads_) {
      file_.sync();
    } else if (!direct_) {
      file_.evict();
    }
  }

  [[nodiscard]] std::uint64_t steps_per_flush() const override { return steps_per_flush_; }
  [[nodiscard]] bool is_direct() const override { return direct_; }

 private:
  // Contiguously, since the pattern that is to be read may be very slow to write.
  void fill(Json load, MPI_Comm comm) const {
    load["access"] = "contiguous";
    const Pattern whole(load, load.at("block"), comm);
    for (std::uint64_t turn = 0; turn < whole.size(); ++turn)
      file_.write_at(whole[turn].in_file, buffer_.bytes().first(whole[turn].bytes));
    file_.sync();
    MPI_Barrier(comm);
    file_.evict();
  }

  Pattern pattern_;
  File file_;
  Buffer buffer_;
  bool reads_;
  bool direct_ = false;
  std::uint64_t steps_per_flush_;
  std::uint64_t stamp_;
  std::uint64_t turn_ = 0;
};

// Creates, inspects and removes empty files, in one folder for all ranks or in one for each.
class MetadataStorm final : public Activity {
 public:
  MetadataStorm(const Json& load, MPI_Comm comm)
      : folder_(load.at("folder").get<Path>()),
        prefix_("rank" + zero_padded(mpi::rank(comm))),
        files_(load.at("storm_files")) {
    if (load.at("files") != "shared") std::filesystem::create_directory(folder_ /= prefix_);
  }

  std::uint64_t step() override {
    const auto path = folder_ / (prefix_ + "_" + zero_padded(turn_ % files_));
    const bool replaces = turn_++ >= files_;
    if (replaces) std::filesystem::remove(path);
    File(path, O_WRONLY | O_CREAT | O_EXCL).close();
    if (std::filesystem::file_size(path) != 0) throw std::runtime_error(path.string() + " is not empty");
    return replaces ? 3 : 2;
  }

  void flush() override { sync_folder(folder_); }
  [[nodiscard]] std::uint64_t steps_per_flush() const override { return files_; }

 private:
  Path folder_;
  std::string prefix_;
  std::uint64_t files_;
  std::uint64_t turn_ = 0;
};

}  // namespace

std::unique_ptr<Activity> make_activity(const Json& load, MPI_Comm comm) {
  if (load.at("operation") == "metadata") return std::make_unique<MetadataStorm>(load, comm);
  return std::make_unique<Transfers>(load, comm);
}

}  // namespace ckptlab
