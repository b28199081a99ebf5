#include "checkpoint/written_descriptors.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <format>
#include <mutex>
#include <system_error>
#include <utility>
#include <vector>

namespace ckptlab {
namespace {

constexpr rlim_t max_descriptor_count = 65536;

struct Retention {
  std::mutex mutex;
  std::vector<int> descriptors;
  std::set<Path> flushed_paths;
  std::optional<std::system_error> error;
};

std::atomic<bool> is_retaining = false;
// Copies go above the descriptors that select(2) can use, where the limit allows it.
std::atomic<int> first_copy_descriptor = 0;

Retention& get_retention() {
  static Retention retention;
  return retention;
}

int close_descriptor(int descriptor) {
  static auto* const next_close = reinterpret_cast<int (*)(int)>(dlsym(RTLD_NEXT, "close"));
  return next_close(descriptor);
}

// Empty unless it is a file that still has a name. Unlike fstat, this sends no request to a server.
Path get_file_path(int descriptor) {
  std::error_code error;
  auto path = std::filesystem::read_symlink(std::format("/proc/self/fd/{}", descriptor), error);
  const auto& text = path.native();
  const bool is_device = text.starts_with("/dev/") && !text.starts_with("/dev/shm/");
  const bool is_special = is_device || text.starts_with("/proc/") || text.starts_with("/sys/");
  // Open MPI creates these beside a shared file, and one rank removes them when the file is closed.
  const bool is_lock_file = text.ends_with(".lock") || path.stem().extension() == ".locktest";
  return path.is_absolute() && !is_special && !is_lock_file && !text.ends_with(" (deleted)") ? path : Path();
}

void flush_descriptor(int descriptor, Retention& retention) {
  const auto path = get_file_path(descriptor);
  if (path.empty()) return;
  const int cause = fsync(descriptor) == 0 ? 0 : errno;
  if (cause != 0) retention.error.emplace(cause, std::generic_category(), "cannot flush " + path.string());
  retention.flushed_paths.insert(path);
}

void retain_if_written(int descriptor) {
  const int flags = fcntl(descriptor, F_GETFL);
  if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY || get_file_path(descriptor).empty()) return;
  auto& retention = get_retention();
  const std::scoped_lock lock(retention.mutex);
  if (const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, first_copy_descriptor.load()); copy >= 0) {
    retention.descriptors.push_back(copy);
  } else {
    flush_descriptor(descriptor, retention);
  }
}

}  // namespace

void WrittenDescriptors::reserve_descriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const auto count = std::min(limit.rlim_max, max_descriptor_count);
  limit.rlim_cur = std::max(limit.rlim_cur, count);
  setrlimit(RLIMIT_NOFILE, &limit);
  first_copy_descriptor = std::min(FD_SETSIZE, static_cast<int>(count / 2));
  close_descriptor(fcntl(STDERR_FILENO, F_DUPFD, count - 1));
}

WrittenDescriptors::WrittenDescriptors() {
  if (is_retaining.exchange(true)) throw std::logic_error("two checkpoints are being written at once");
}

WrittenDescriptors::~WrittenDescriptors() {
  is_retaining = false;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it ends this object's retention.
std::set<Path> WrittenDescriptors::flush() {
  is_retaining = false;
  auto& retention = get_retention();
  const std::scoped_lock lock(retention.mutex);
  for (const int descriptor : std::exchange(retention.descriptors, {})) {
    flush_descriptor(descriptor, retention);
    close_descriptor(descriptor);
  }
  if (retention.error) throw std::system_error(*retention.error);
  return std::exchange(retention.flushed_paths, {});
}

}  // namespace ckptlab

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's name is reserved.
extern "C" int close(int descriptor) {
  if (ckptlab::is_retaining) ckptlab::retain_if_written(descriptor);
  return ckptlab::close_descriptor(descriptor);
}
