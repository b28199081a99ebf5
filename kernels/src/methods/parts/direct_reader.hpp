// Reads any boxes from the files of `direct`. Each segment is read and checked once, by one of the ranks
// that want a part of its block, and that rank sends the others theirs. So a restart on another
// decomposition reads no more than one on the same.
#pragma once

#include <functional>
#include <vector>

#include "methods/parts/direct_index.hpp"
#include "methods/parts/segment_queue.hpp"

namespace ckptlab {

using OpenPart = std::function<File(std::uint64_t part)>;

// Collective over the variable's group. `spare` is memory for messages, which the caller keeps between reads.
void read_direct(const DirectIndex& index, const Variable& variable, const OpenPart& open_part,
                 const SegmentQueue& queue, std::vector<Buffer>& spare);

}  // namespace ckptlab
