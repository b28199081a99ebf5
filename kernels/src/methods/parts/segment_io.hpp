// Moves one segment of a block between memory and a file, and checksums it while it is in the cache.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/file.hpp"
#include "support/view.hpp"

namespace ckptlab {

// Whether direct I/O can use this memory as it is.
bool needs_no_staging(const View& memory);

struct Recipient {
  // A box of the stored block, with no memory behind it.
  View wanted;
  // Takes a range of that box's packed bytes.
  std::function<void(std::uint64_t first, ConstBytes bytes)> take;
};

// A range of a block's packed bytes, and where the block starts in its file.
struct Segment {
  std::uint64_t block_address = 0;
  std::uint64_t first = 0;
  std::uint64_t length = 0;

  [[nodiscard]] std::uint64_t get_padded_length(ConstBytes staging) const;
  // Returns the checksum.
  [[nodiscard]] std::uint64_t pack(const View& memory, Bytes staging) const;
  void store(const File& file, const View& memory, Bytes staging) const;

  // How much of it lies in a box of the stored block.
  [[nodiscard]] std::uint64_t wanted_bytes(const View& wanted) const;
  void load(const File& file, Bytes staging) const;
  // Returns the checksum of all of it, wanted or not.
  [[nodiscard]] std::uint64_t unpack(const std::vector<Recipient>& recipients, ConstBytes staging) const;
};

}  // namespace ckptlab
