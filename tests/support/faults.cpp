// Preloaded into the kernel. When it touches a path that holds $FAULT_PATH, $FAULT happens.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace {

bool is_fault(std::string_view fault) {
  const char* const chosen = std::getenv("FAULT");
  return chosen != nullptr && chosen == fault &&
         std::string_view(program_invocation_short_name) == "ckptlab-kernel";
}

// Empty if the descriptor is not open.
std::filesystem::path get_path(int descriptor) {
  std::error_code not_open;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), not_open);
}

bool strikes(std::string_view fault, int descriptor) {
  return is_fault(fault) && get_path(descriptor).native().contains(std::getenv("FAULT_PATH"));
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

constexpr size_t large_page_size = 65536;

bool is_misaligned(int descriptor, const void* data, size_t size, off_t offset) {
  if (!strikes("large_pages", descriptor) || (fcntl(descriptor, F_GETFL) & O_DIRECT) == 0) return false;
  errno = EINVAL;
  return (reinterpret_cast<size_t>(data) | size | static_cast<size_t>(offset)) % large_page_size != 0;
}

// Appends "EVENT NAME" to $FAULT_TRACE.
void trace(const char* event, int descriptor) {
  const auto path = get_path(descriptor);
  std::ofstream(std::getenv("FAULT_TRACE"), std::ios::app) << std::string(event) + " " + path.string() + "\n";
}

// The first $FAULT_COUNT reads fail with $FAULT_ERRNO, in starts of the kernel that restart a time loop.
bool fails_read(int descriptor) {
  static std::atomic<int> count = 0;
  if (!strikes("read_error", descriptor)) return false;
  const std::ifstream input(std::getenv("FAULT_INPUT"));
  std::ostringstream text;
  text << input.rdbuf();
  if (!text.str().contains(R"("task": "resume")") || ++count > std::stoi(std::getenv("FAULT_COUNT")))
    return false;
  errno = std::stoi(std::getenv("FAULT_ERRNO"));
  return true;
}

}  // namespace

extern "C" {

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  if (is_misaligned(descriptor, data, size, offset)) return -1;
  if (strikes("trace", descriptor)) trace(offset == 0 ? "header" : "data", descriptor);
  if (strikes("crash", descriptor)) std::raise(SIGSEGV);
  if (strikes("crash_once", descriptor) && std::filesystem::create_directory(std::getenv("FAULT_MARK"))) {
    std::raise(SIGKILL);
  }
  if (strikes("hang", descriptor)) std::raise(SIGSTOP);
  if (size > 20'000 && strikes("hang_if_large", descriptor)) std::raise(SIGSTOP);
  // As seen from OMPIO on a full disk: success is reported, and zeros are left.
  if (size > 20'000 && strikes("lose", descriptor)) {
    return fallocate(descriptor, 0, offset, static_cast<off_t>(size)) == 0 ? static_cast<ssize_t>(size) : -1;
  }
  if (strikes("quota", descriptor)) {
    errno = EDQUOT;
    return -1;
  }
  return real<decltype(pwrite)>("pwrite")(descriptor, data, size, offset);
}

ssize_t pread(int descriptor, void* data, size_t size, off_t offset) {
  if (fails_read(descriptor) || is_misaligned(descriptor, data, size, offset)) return -1;
  return real<decltype(pread)>("pread")(descriptor, data, size, offset);
}

// Only the kernel's own code is told of large pages: MPI maps memory by the real size.
long sysconf(int name) noexcept {
  Dl_info caller{};
  if (name == _SC_PAGESIZE && is_fault("large_pages") && dladdr(__builtin_return_address(0), &caller) != 0 &&
      std::string_view(caller.dli_fname).ends_with("ckptlab-kernel")) {
    return large_page_size;
  }
  return real<long(int)>("sysconf")(name);
}

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name.
int MPI_Finalize() {
  while (is_fault("hang_in_finalize")) pause();
  return real<int()>("MPI_Finalize")();
}

ssize_t write(int descriptor, const void* data, size_t size) {
  if (size > 20'000 && strikes("lose", descriptor)) {
    const std::string zeros(size, '\0');
    return real<decltype(write)>("write")(descriptor, zeros.data(), size);
  }
  return real<decltype(write)>("write")(descriptor, data, size);
}

ssize_t pwrite64(int descriptor, const void* data, size_t size, off_t offset) {
  return pwrite(descriptor, data, size, offset);
}

int posix_fadvise(int descriptor, off_t offset, off_t length, int advice) {
  // The kernel evicts its files straight after the timed write. The test removes the link to go on.
  if (strikes("pause_after_write", descriptor) && !get_path(descriptor).native().contains("/warm-up-")) {
    const std::filesystem::path mark = std::getenv("FAULT_MARK");
    std::error_code exists_already;
    std::filesystem::create_directory_symlink(get_path(descriptor).parent_path(), mark, exists_already);
    while (std::filesystem::is_symlink(mark)) usleep(10'000);
    _exit(1);
  }
  if (strikes("power_cut", descriptor)) {
    const std::string image = std::getenv("FAULT_IMAGE");
    // Whichever rank comes first makes the copy, and the others wait for it.
    std::error_code taken;
    if (std::filesystem::create_directory(image + ".claim", taken)) {
      std::filesystem::copy_file(image, image + ".copy");
      std::filesystem::rename(image + ".copy", image + ".cut");
    }
    while (!std::filesystem::exists(image + ".cut")) usleep(1000);
  }
  return real<decltype(posix_fadvise)>("posix_fadvise")(descriptor, offset, length, advice);
}

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name.
int MPI_Query_thread(int* level) {
  const int result = real<int(int*)>("MPI_Query_thread")(level);
  // The levels count up from 0 in every MPI.
  if (std::string_view(std::getenv("FAULT")) == "one_mpi_thread") *level = 1;
  return result;
}

int fdatasync(int descriptor) {
  return fsync(descriptor);
}

int fsync(int descriptor) {
  if (strikes("pause_after_write", descriptor) && std::getenv("FAULT_SKIPS_FLUSH") != nullptr) return 0;
  if (strikes("trace", descriptor))
    trace((fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY ? "flush-reopened" : "flush", descriptor);
  if (strikes("slow_flush", descriptor)) usleep(300'000);
  // A probe takes nine to learn what is quiet. Two more slip through, as between a load's requests.
  static int flushes = 0;
  if (strikes("slow_after_eleven", descriptor) && ++flushes > 11) usleep(500'000);
  if (strikes("fsync_error", descriptor)) {
    errno = EIO;
    return -1;
  }
  return real<decltype(fsync)>("fsync")(descriptor);
}
}
