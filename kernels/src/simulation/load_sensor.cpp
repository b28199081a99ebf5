#include "simulation/load_sensor.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <future>
#include <limits>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "support/buffer.hpp"
#include "support/stopwatch.hpp"

namespace ckptlab {
namespace {

constexpr std::uint64_t probe_bytes = 1U << 20U;
// A probe that takes this many times as long as the quickest so far finds the file system busy.
constexpr Moment busy_factor = 4;
constexpr int first_probes = 9;
// A single probe can slip through between a load's requests.
constexpr int probes_for_quiet = 4;

class Probe final : public LoadSensor {
 public:
  explicit Probe(const Path& folder)
      : file_(folder / "probe", O_WRONLY | O_CREAT), data_(probe_bytes, Pages::huge) {
    if (auto direct = File::open_direct(file_.path(), O_WRONLY)) file_ = std::move(*direct);
    // It is no part of a checkpoint, and must not be left among kept ones.
    std::filesystem::remove(file_.path());
    for (int sent = 0; sent < first_probes; ++sent) {
      // Probes that follow each other at once are quicker than any in the loop.
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      quickest_ = std::min(quickest_, send().get());
    }
  }

  // A slow probe has told all that it can once the patience is used up. It ends while the computation goes
  // on.
  bool is_busy() override {
    if (pending_.valid() && !duration_within(0)) return true;
    for (int sent = 0; sent < probes_for_quiet; ++sent) {
      const auto patience = busy_factor * quickest_;
      pending_ = send();
      // By its own clock: this thread may get a core only after a slow probe has ended.
      if (duration_within(patience).value_or(patience) >= patience) return true;
    }
    return false;
  }

 private:
  std::future<Moment> send() {
    return std::async(std::launch::async, [this] {
      const auto start = Stopwatch::now();
      file_.write_at(0, data_.bytes());
      file_.sync();
      return Stopwatch::now() - start;
    });
  }

  std::optional<Moment> duration_within(Moment wait) {
    if (pending_.wait_for(std::chrono::nanoseconds(wait)) != std::future_status::ready) return std::nullopt;
    const auto duration = pending_.get();
    quickest_ = std::min(quickest_, duration);
    return duration;
  }

  File file_;
  Buffer data_;
  Moment quickest_ = std::numeric_limits<Moment>::max();
  std::future<Moment> pending_;
};

class CommandSensor final : public LoadSensor {
 public:
  explicit CommandSensor(std::string command) : command_(std::move(command)) {}

  // Not system(3): some MPIs cannot bear a fork.
  bool is_busy() override {
    std::string shell = "/bin/sh";
    std::string option = "-c";
    const std::array<char*, 4> arguments{shell.data(), option.data(), command_.data(), nullptr};
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, shell.c_str(), nullptr, nullptr, arguments.data(), environ) != 0 ||
        waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) > 1) {
      throw std::runtime_error(
          "the site's busy_command must exit with 0 for quiet or 1 for busy, and did not");
    }
    return WEXITSTATUS(status) == 1;
  }

 private:
  std::string command_;
};

}  // namespace

std::unique_ptr<LoadSensor> make_probe(const Path& folder) {
  return std::make_unique<Probe>(folder);
}

std::unique_ptr<LoadSensor> make_command_sensor(std::string command) {
  return std::make_unique<CommandSensor>(std::move(command));
}

}  // namespace ckptlab
