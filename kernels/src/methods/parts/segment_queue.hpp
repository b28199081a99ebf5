// Passes the segments of a block through two stages that overlap: the CPU's (packing and hashing) and the
// disk's. There are twice as many staging buffers as requests in flight, so that when requests complete,
// the next are ready. Threads, unlike kernel AIO, overlap on every file system and with buffered I/O too.
#pragma once

#include <cstdint>
#include <functional>

#include "support/buffer.hpp"

namespace ckptlab {

class SegmentQueue {
 public:
  using Task = std::function<void(std::uint64_t segment, Bytes staging)>;

  SegmentQueue(std::uint64_t depth, std::uint64_t segment_size);

  [[nodiscard]] std::uint64_t depth() const { return depth_; }
  [[nodiscard]] std::uint64_t segment_size() const { return segment_size_; }

  // Each runs its tasks on segments [0, count). The calling thread runs `meanwhile`, or `unpack`.
  void write(std::uint64_t count, const Task& pack, const Task& store,
             const std::function<void()>& meanwhile) const;
  void read(std::uint64_t count, const Task& load, const Task& unpack) const;

 private:
  struct Stage {
    const Task& task;
    // With none, the calling thread does it.
    std::uint64_t threads;
  };
  void run(std::uint64_t count, const Stage& first, const Stage& second,
           const std::function<void()>& meanwhile) const;

  std::uint64_t depth_;
  std::uint64_t segment_size_;
  Buffer staging_;
};

}  // namespace ckptlab
