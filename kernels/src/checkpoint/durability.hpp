// Getting files onto stable storage and out of the cache, the same way for every method.
// All functions are collective over nodes.all().
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "methods/method.hpp"
#include "support/nodes.hpp"
#include "support/stopwatch.hpp"

namespace ckptlab {

// When each thing happened to a checkpoint on this rank.
struct Moments {
  Moment copied = 0;
  Moment resumed = 0;
  Moment closed = 0;
  Moment durable = 0;
};

// Writes a stream into the existing, empty `directory`: `write_steps` calls method.write for each step. On
// return from the last rank, the files' data and directory entries are on stable storage. Returns the files
// that this rank flushed.
std::set<Path> write_durably(Method& method, const std::function<void()>& write_steps, const Path& directory,
                             const Nodes& nodes, Moments& moments);
std::set<Path> write_durably(Method& method, const Step& step, const Path& directory, const Nodes& nodes,
                             Moments& moments);

// Drops the files from the page caches of their writers, if any file has writers on several nodes. A page
// that two nodes wrote parts of stays in each one's cache without the other's part.
void drop_stale_pages(const std::vector<StoredFile>& files, const Nodes& nodes);

// Throws if no rank flushed one of the method's files, since a library chooses its own writers. Returns, on
// the root, how many other files the ranks flushed in `directory`, such as those of a user's PDI tree.
std::uint64_t check_flushed_files(const Method& method, const std::set<Path>& flushed, const Path& directory,
                                  MPI_Comm comm);

// Writes `step` untimed into a new subdirectory of `directory`, calls `use` on that, and removes it. The
// timed write must not reuse its paths: other GlusterFS clients still resolve them to the deleted files.
void write_warm_up(
    Method& method, const Step& step, const Path& directory, const Nodes& nodes,
    const std::function<void(const Path&)>& use = [](const Path&) {});

// Throws unless every node sees the folder, and it has this much space once its file system has settled.
void require_room(const Path& folder, std::uint64_t bytes, const Nodes& nodes);

// Waits until no node has anything left to write to the folder's file system.
void settle(const Path& folder, const Nodes& nodes);

void remove(const std::vector<StoredFile>& files, const Nodes& nodes);

// Drops flushed files from the clients' page caches. Returns the fraction of sampled pages that stayed, if
// the files can be mapped. A client's own cache is neither emptied nor seen.
std::optional<double> evict(const std::vector<StoredFile>& files, const Nodes& nodes);

}  // namespace ckptlab
