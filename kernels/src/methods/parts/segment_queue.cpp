#include "methods/parts/segment_queue.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace ckptlab {
namespace {

constexpr std::uint64_t buffers_per_request = 2;

// The users of one staging buffer go in a fixed order.
class Turns {
 public:
  void wait_for(std::uint64_t turn) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return current_ == turn; });
  }

  void pass_on() {
    {
      const std::scoped_lock lock(mutex_);
      current_ += 1;
    }
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t current_ = 0;
};

}  // namespace

// Huge pages let the disk take a segment as one request, where ordinary pages split it into several.
SegmentQueue::SegmentQueue(std::uint64_t depth, std::uint64_t segment_size)
    : depth_(depth),
      segment_size_(segment_size),
      staging_(buffers_per_request * depth * segment_size, Pages::huge) {}

void SegmentQueue::write(std::uint64_t count, const Task& pack, const Task& store,
                         const std::function<void()>& meanwhile) const {
  run(count, {.task = pack, .threads = 1}, {.task = store, .threads = depth_}, meanwhile);
}

void SegmentQueue::read(std::uint64_t count, const Task& load, const Task& unpack) const {
  run(count, {.task = load, .threads = depth_}, {.task = unpack, .threads = 0}, [] {});
}

void SegmentQueue::run(std::uint64_t count, const Stage& first, const Stage& second,
                       const std::function<void()>& meanwhile) const {
  std::vector<Turns> buffers(buffers_per_request * depth_);
  const std::array stages{first, second};
  std::array<std::atomic<std::uint64_t>, 2> next{};
  std::atomic<bool> failed = false;
  std::exception_ptr error;

  const auto work = [&](std::size_t stage) {
    for (auto segment = next[stage]++; segment < count; segment = next[stage]++) {
      const auto buffer = segment % buffers.size();
      buffers[buffer].wait_for((segment / buffers.size() * stages.size()) + stage);
      // After a failure the turns still go round, so that no thread waits for ever.
      try {
        if (!failed)
          stages[stage].task(segment, staging_.bytes().subspan(buffer * segment_size_, segment_size_));
      } catch (...) {
        if (!failed.exchange(true)) error = std::current_exception();
      }
      buffers[buffer].pass_on();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      for (std::uint64_t thread = 0; thread < std::min(stages[stage].threads, count); ++thread) {
        threads.emplace_back(work, stage);
      }
    }
    meanwhile();
    if (second.threads == 0) work(1);
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace ckptlab
