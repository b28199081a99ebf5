#include "methods/parts/segment_io.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "support/checksum.hpp"

namespace ckptlab {
namespace {

// Small enough that a piece, once fetched from memory, is hashed and copied within the L1 cache.
constexpr std::uint64_t piece_size = 16384;

// The last segment of a block needs padding, and so a copy, wherever the block lies.
bool goes_unstaged(const Segment& segment, const View& memory) {
  return needs_no_staging(memory) && segment.length % get_page_size() == 0;
}

// The piece starts at byte `position` of the block.
void hand_over(ConstBytes piece, std::uint64_t position, const Recipient& recipient) {
  const auto first = recipient.wanted.packed_before(position);
  const auto length = recipient.wanted.packed_before(position + piece.size()) - first;
  if (length == 0) return;
  if (length == piece.size()) {
    recipient.take(first, piece);
    return;
  }
  std::array<std::byte, piece_size> runs;
  auto* next = runs.data();
  recipient.wanted.for_each_run(first, length, [&](std::uint64_t offset, std::uint64_t size) {
    std::memcpy(next, &piece[offset - position], size);
    next += size;
  });
  recipient.take(first, {runs.data(), length});
}

}  // namespace

bool needs_no_staging(const View& memory) {
  return memory.is_contiguous() && reinterpret_cast<std::uintptr_t>(memory.at({})) % get_page_size() == 0;
}

// `staging` has the size of a full segment, which need not be whole pages if I/O is buffered.
std::uint64_t Segment::get_padded_length(ConstBytes staging) const {
  return std::min<std::uint64_t>(round_up(length, get_page_size()), staging.size());
}

std::uint64_t Segment::pack(const View& memory, Bytes staging) const {
  if (goes_unstaged(*this, memory)) return Checksum::of({memory.at({}) + first, length});
  Checksum checksum;
  for (std::uint64_t done = 0; done < length; done += piece_size) {
    const auto piece = staging.subspan(done, std::min(piece_size, length - done));
    memory.pack(first + done, piece);
    checksum.add(piece);
  }
  std::ranges::fill(staging.subspan(length, get_padded_length(staging) - length), std::byte{});
  return checksum.value();
}

void Segment::store(const File& file, const View& memory, Bytes staging) const {
  const auto* const source = goes_unstaged(*this, memory) ? memory.at({}) + first : staging.data();
  file.write_at(block_address + first, {source, get_padded_length(staging)});
}

std::uint64_t Segment::wanted_bytes(const View& wanted) const {
  return wanted.packed_before(first + length) - wanted.packed_before(first);
}

void Segment::load(const File& file, Bytes staging) const {
  // A writer with smaller pages padded the file's end less.
  file.read_at_least(block_address + first, staging.first(get_padded_length(staging)), length);
}

std::uint64_t Segment::unpack(const std::vector<Recipient>& recipients, ConstBytes staging) const {
  Checksum checksum;
  for (std::uint64_t done = 0; done < length; done += piece_size) {
    const auto piece = staging.subspan(done, std::min(piece_size, length - done));
    checksum.add(piece);
    for (const auto& recipient : recipients) hand_over(piece, first + done, recipient);
  }
  return checksum.value();
}

}  // namespace ckptlab
