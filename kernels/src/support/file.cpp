#include "support/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <format>
#include <stdexcept>
#include <system_error>

namespace ckptlab {

File::File(Path path, int flags) : path_(std::move(path)), fd_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (fd_ < 0) fail("open");
}

std::uint64_t get_page_size() {
  static const auto size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  return size;
}

std::optional<File> File::open_direct(const Path& path, int flags) {
  try {
    return File(path, flags | O_DIRECT);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::invalid_argument) throw;
  }
  // A refused open can still create the file.
  if ((flags & O_EXCL) != 0) std::filesystem::remove(path);
  return std::nullopt;
}

// Not memfd_create: HDF5 refuses a path that it cannot resolve to a real name.
File File::in_memory() {
  std::string name = "/dev/shm/ckptlab-XXXXXX";
  File file;
  file.fd_ = mkostemp(name.data(), O_CLOEXEC);
  file.path_ = name;
  if (file.fd_ < 0) file.fail("create");
  return file;
}

File::~File() {
  if (fd_ >= 0) ::close(fd_);
}

void File::fail(const std::string& action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot " + action + " " + path_.string());
}

// Not posix_fallocate, which writes zeros where the file system has no support.
bool File::preallocate(std::uint64_t size) const {
  if (fallocate(fd_, 0, 0, static_cast<off_t>(size)) == 0) return true;
  if (errno != EOPNOTSUPP && errno != ENOSYS) fail("preallocate");
  if (ftruncate(fd_, static_cast<off_t>(size)) != 0) fail("resize");
  return false;
}

void File::write_at(std::uint64_t offset, ConstBytes bytes) const {
  while (!bytes.empty()) {
    const auto written = pwrite(fd_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) fail("write");
    offset += written;
    bytes = bytes.subspan(written);
  }
}

void File::read_at_least(std::uint64_t offset, Bytes bytes, std::uint64_t min_size) const {
  for (std::uint64_t done = 0; done < min_size;) {
    const auto count = pread(fd_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("read");
    if (count == 0) throw DamagedDataError(path_.string() + " is truncated");
    done += count;
  }
}

void File::sync() const {
  if (fsync(fd_) != 0) fail("flush");
}

void File::sync_data() const {
  if (fdatasync(fd_) != 0) fail("flush");
}

void File::sync_file_system() const {
  if (syncfs(fd_) != 0) fail("settle the file system of");
}

void File::evict() const {
  posix_fadvise(fd_, 0, 0, POSIX_FADV_DONTNEED);
}

void File::close() {
  if (::close(std::exchange(fd_, -1)) != 0) fail("close");
}

std::uint64_t File::size() const {
  struct stat status{};
  if (fstat(fd_, &status) != 0) fail("inspect");
  return status.st_size;
}

Mapping::Mapping(const Path& path) {
  const File file(path, O_RDONLY);
  const auto size = file.size();
  void* const memory = mmap(nullptr, size, PROT_READ, MAP_SHARED | MAP_POPULATE, file.descriptor(), 0);
  if (memory == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot map " + path.string());
  bytes_ = {static_cast<std::byte*>(memory), size};
}

Mapping::~Mapping() {
  munmap(bytes_.data(), bytes_.size());
}

// Some MPI-IO layers report success on a full disk and others hang, so it is not left to them.
void require_space(const Path& folder, std::uint64_t bytes) {
  const auto space = std::filesystem::space(folder);
  // A file system with no fixed size reports a capacity of zero.
  if (space.capacity > 0 && space.available < bytes) {
    throw std::runtime_error(
        std::format("No space left on device: {} bytes are needed in {}, and {} are free", bytes,
                    folder.string(), space.available));
  }
}

Path get_mpi_io_path(const Path& path) {
  return path.native().contains(':') ? path.lexically_proximate(std::filesystem::current_path()) : path;
}

std::string read_text(const Path& path) {
  const File file(path, O_RDONLY);
  std::string text(file.size(), ' ');
  file.read_at(0, std::as_writable_bytes(std::span(text)));
  return text;
}

void write_text_durably(const Path& path, const std::string& text,
                        const std::function<void(bool renamed)>& midway) {
  const Path unfinished = path.string() + ".tmp";
  File file(unfinished, O_WRONLY | O_CREAT | O_TRUNC);
  file.write_at(0, std::as_bytes(std::span(text)));
  file.sync();
  file.close();
  midway(false);
  std::filesystem::rename(unfinished, path);
  midway(true);
  sync_folder(path.parent_path());
}

void sync_folder(const Path& folder) {
  File(folder, O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace ckptlab
