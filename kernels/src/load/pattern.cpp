#include "load/pattern.hpp"

#include <fcntl.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "methods/parts/new_files.hpp"

namespace ckptlab {
namespace {

// In a file of its own a rank has nobody to interleave with, so it takes every eighth transfer, eight times.
constexpr std::uint64_t own_stride = 8;

}  // namespace

Pattern::Pattern(const Json& settings, std::uint64_t block, MPI_Comm comm)
    : comm_(comm),
      rank_(mpi::rank(comm)),
      ranks_(mpi::size(comm)),
      block_(block),
      transfer_size_(settings.at("transfer_size")),
      shared_(settings.at("files") == "shared"),
      contiguous_(settings.at("access") == "contiguous") {
  if (settings.at("access") != "random") return;
  shuffled_.resize(size());
  std::iota(shuffled_.begin(), shuffled_.end(), 0);
  std::ranges::shuffle(shuffled_, std::mt19937_64(rank_));
}

std::uint64_t Pattern::number_at(std::uint64_t turn) const {
  if (!shuffled_.empty()) return shuffled_[turn];
  if (contiguous_ || shared_) return turn;
  std::uint64_t first = 0;
  for (; turn >= divide_up(size() - first, own_stride); ++first)
    turn -= divide_up(size() - first, own_stride);
  return first + (turn * own_stride);
}

Transfer Pattern::operator[](std::uint64_t turn) const {
  const auto in_block = number_at(turn) * transfer_size_;
  const auto bytes = std::min(transfer_size_, block_ - in_block);
  auto in_file = in_block;
  if (shared_) in_file = contiguous_ ? (rank_ * block_) + in_block : (in_block * ranks_) + (rank_ * bytes);
  return {.in_block = in_block, .in_file = in_file, .bytes = bytes};
}

Path Pattern::file_in(const Path& folder, const std::string& stem) const {
  return folder / (stem + (shared_ ? "" : "_rank" + zero_padded(rank_)) + ".out");
}

File Pattern::create(const Path& path) const {
  if (!owns_file()) MPI_Barrier(comm_);
  File file(path, owns_file() ? O_RDWR | O_CREAT | O_EXCL : O_RDWR);
  if (shared_ && owns_file()) MPI_Barrier(comm_);
  return file;
}

}  // namespace ckptlab
