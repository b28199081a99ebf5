// Timed operations, as the rows that the journal keeps. Collective; rows are complete on the root.
#pragma once

#include <functional>
#include <vector>

#include "checkpoint/durability.hpp"
#include "support/json.hpp"

namespace ckptlab {

double unix_time();

// The times of one checkpoint, from the watch's start.
Json checkpoint_times(const Stopwatch& watch, const Moments& moments);
// What was moved, and how: bytes, files and effective_settings.
Json describe_transfer(Method& method, const std::vector<StoredFile>& files, std::uint64_t bytes,
                       MPI_Comm comm);

// A stream's steps, by index. They are timed as one span, since a file system would write back or read ahead
// in any pause, so `get_step` must take no noticeable time.
struct Steps {
  std::uint64_t count = 1;
  std::function<Step(std::uint64_t index)> get_step;
};

struct TimedWrite {
  Json row;
  // From the start of the first step until this rank's data was durable.
  Window window;
  std::set<Path> flushed;
};

// `ready` is called just before the clock starts, when the file system has settled.
TimedWrite measure_write(Method& method, const Steps& steps, const Path& directory, const Nodes& nodes,
                         const std::function<void()>& ready);

// Evicts the files, and times reading the steps. With `uses_page_cache`, the file system has no other cache
// on the client, so `cached_fraction` comes from the page cache; otherwise it comes from the network's
// counters.
Json measure_cold_read(Method& method, const std::vector<StoredFile>& files, const Steps& steps,
                       const Path& directory, const Nodes& nodes, bool uses_page_cache);

}  // namespace ckptlab
