// A POSIX file descriptor whose errors are exceptions that name the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "support/view.hpp"

namespace ckptlab {

using Path = std::filesystem::path;

// The stored bytes were read, and are wrong or missing. A failure to read them is never this.
struct DamagedDataError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Direct I/O moves whole multiples of this, at offsets and from addresses that are multiples of it.
std::uint64_t get_page_size();

class File {
 public:
  // `flags` as for open(2).
  File(Path path, int flags);
  // Adds O_DIRECT; empty where the file system refuses it. BeeGFS and ceph-fuse see the flag only at open.
  static std::optional<File> open_direct(const Path& path, int flags);
  // An empty, sparse file that lives in memory alone. The caller removes its name.
  static File in_memory();

  File(File&& other) noexcept : path_(std::move(other.path_)), fd_(std::exchange(other.fd_, -1)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  File& operator=(File&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~File();

  // Sets the size. False where the file system cannot also reserve the space.
  [[nodiscard]] bool preallocate(std::uint64_t size) const;
  void write_at(std::uint64_t offset, ConstBytes bytes) const;
  void read_at(std::uint64_t offset, Bytes bytes) const { read_at_least(offset, bytes, bytes.size()); }
  // The file may end after `min_size` of the bytes.
  void read_at_least(std::uint64_t offset, Bytes bytes, std::uint64_t min_size) const;
  void sync() const;
  // The data and the size, without the timestamps.
  void sync_data() const;
  void sync_file_system() const;
  // Drops what has been flushed from this node's cache.
  void evict() const;
  // Unlike the destructor, reports errors: network file systems deliver failed writes here.
  void close();

  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return fd_; }

 private:
  File() = default;
  [[noreturn]] void fail(const std::string& action) const;

  Path path_;
  int fd_ = -1;
};

// A file's content, read-only, as memory.
class Mapping {
 public:
  explicit Mapping(const Path& path);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  Bytes bytes_;
};

// Throws unless the folder's file system has this much space free.
void require_space(const Path& folder, std::uint64_t bytes);

// Relative to the working directory, which is the run's scratch directory: ROMIO takes the text before a
// colon anywhere in a path for the name of a file system.
Path get_mpi_io_path(const Path& path);

std::string read_text(const Path& path);
// By temporary file and rename; on return, both the content and the name are on stable storage.
// `midway` is told of each half: false before the rename, and true after it.
void write_text_durably(const Path& path, const std::string& text,
                        const std::function<void(bool renamed)>& midway);
void sync_folder(const Path& folder);

}  // namespace ckptlab
