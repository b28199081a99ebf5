#include "methods/parts/direct_reader.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>
#include <utility>

#include "methods/parts/segment_io.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

// A rank that wants a box of a block. The view has no memory behind it.
struct Wish {
  std::uint64_t rank = 0;
  View wanted;
};

struct Block {
  std::uint64_t number = 0;
  std::vector<Wish> wishes;
  View wanted;
  // Where this rank's box of it goes.
  View memory;
};

struct Turn {
  // All ranks go through the windows in order: in each, they first send and then receive.
  std::uint64_t window = 0;
  const Block* block = nullptr;
  Segment segment;
  std::uint64_t reader = 0;
};

std::vector<Block> blocks_for(const DirectIndex& index, const Variable& variable) {
  const auto& layout = index.layout;
  std::vector<Block> blocks;
  for (const auto number : layout.tiling.blocks_touching(variable.box)) {
    const auto stored = layout.tiling.block(number);
    const auto part_in = [&](const Box& box) {
      return View{.item_size = layout.item_size,
                  .allocated = stored.extent,
                  .inside = stored.intersect(box).relative_to(stored.offset)};
    };
    Block block{.number = number,
                .wishes = {},
                .wanted = part_in(variable.box),
                .memory = variable.part(stored.intersect(variable.box)).memory};
    for (const auto& [rank, box] : index.boxes) {
      if (const auto wanted = part_in(box); wanted.bytes() > 0) block.wishes.push_back({rank, wanted});
    }
    blocks.push_back(std::move(block));
  }
  return blocks;
}

// In an order on which all ranks agree.
std::vector<Turn> turns_for(const DirectLayout& layout, const std::vector<Block>& blocks) {
  std::vector<Turn> turns;
  for (const auto& block : blocks) {
    for (std::uint64_t number = 0; number < layout.segment_count(block.number); ++number) {
      const auto segment = layout.segment(block.number, number);
      const auto& wishes = block.wishes;
      if (std::ranges::none_of(wishes,
                               [&](const Wish& wish) { return segment.wanted_bytes(wish.wanted) > 0; }))
        continue;
      turns.push_back({.window = number / wishes.size(),
                       .block = &block,
                       .segment = segment,
                       .reader = wishes[number % wishes.size()].rank});
    }
  }
  std::ranges::stable_sort(turns, {}, &Turn::window);
  return turns;
}

class Exchange {
 public:
  Exchange(std::vector<Turn> incoming, std::uint64_t segment_size, MPI_Comm comm, std::vector<Buffer>& spare)
      : incoming_(std::move(incoming)), segment_size_(segment_size), comm_(comm), spare_(spare) {}

  // Valid until the window ends.
  Bytes take_room() {
    if (rooms_taken_ == spare_.size()) spare_.emplace_back();
    auto& room = spare_[rooms_taken_++];
    if (room.size() < segment_size_) room = Buffer(segment_size_, Pages::huge);
    return room.bytes();
  }

  void send(ConstBytes bytes, std::uint64_t rank) {
    MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(rank), 0, comm_,
              &sends_.emplace_back());
  }

  void end_windows_before(std::uint64_t window) {
    if (window == current_window_) return;
    current_window_ = window;
    const auto room = next_ < incoming_.size() ? take_room() : Bytes();
    for (; next_ < incoming_.size() && incoming_[next_].window < window; ++next_) {
      const auto& turn = incoming_[next_];
      const auto bytes = room.first(turn.segment.wanted_bytes(turn.block->wanted));
      MPI_Recv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(turn.reader), 0,
               comm_, MPI_STATUS_IGNORE);
      turn.block->memory.unpack_streaming(turn.block->wanted.packed_before(turn.segment.first), bytes);
    }
    MPI_Waitall(static_cast<int>(sends_.size()), sends_.data(), MPI_STATUSES_IGNORE);
    sends_.clear();
    rooms_taken_ = 0;
  }

 private:
  std::vector<Turn> incoming_;
  std::uint64_t segment_size_;
  MPI_Comm comm_;
  std::vector<Buffer>& spare_;
  std::vector<MPI_Request> sends_;
  std::size_t next_ = 0;
  std::size_t rooms_taken_ = 0;
  std::uint64_t current_window_ = 0;
};

// Returns the segment's checksum.
std::uint64_t share_out(const Turn& turn, ConstBytes staging, Exchange& exchange) {
  std::vector<Recipient> recipients;
  std::vector<std::pair<ConstBytes, std::uint64_t>> messages;
  for (const auto& wish : turn.block->wishes) {
    const auto size = turn.segment.wanted_bytes(wish.wanted);
    if (size == 0) continue;
    if (wish.rank == turn.reader) {
      recipients.push_back({wish.wanted, [&](std::uint64_t first, ConstBytes bytes) {
                              turn.block->memory.unpack_streaming(first, bytes);
                            }});
      continue;
    }
    const auto room = exchange.take_room().first(size);
    const auto start = wish.wanted.packed_before(turn.segment.first);
    recipients.push_back({wish.wanted, [room, start](std::uint64_t first, ConstBytes bytes) {
                            std::memcpy(&room[first - start], bytes.data(), bytes.size());
                          }});
    messages.emplace_back(room, wish.rank);
  }
  const auto checksum = turn.segment.unpack(recipients, staging);
  for (const auto& [bytes, rank] : messages) exchange.send(bytes, rank);
  return checksum;
}

}  // namespace

void read_direct(const DirectIndex& index, const Variable& variable, const OpenPart& open_part,
                 const SegmentQueue& queue, std::vector<Buffer>& spare) {
  const auto& layout = index.layout;
  const auto rank = mpi::rank(variable.group_comm);
  const auto blocks = blocks_for(index, variable);
  std::map<std::uint64_t, File> files;
  std::vector<Turn> mine;
  std::vector<Turn> incoming;
  for (const auto& turn : turns_for(layout, blocks)) {
    if (turn.reader == rank) {
      mine.push_back(turn);
      if (const auto part = layout.part_of(turn.block->number); !files.contains(part))
        files.emplace(part, open_part(part));
    } else if (turn.segment.wanted_bytes(turn.block->wanted) > 0) {
      incoming.push_back(turn);
    }
  }
  const auto file_of = [&](const Turn& turn) -> const File& {
    return files.at(layout.part_of(turn.block->number));
  };

  Exchange exchange(std::move(incoming), layout.segment_size, variable.group_comm, spare);
  queue.read(
      mine.size(),
      [&](std::uint64_t number, Bytes staging) { mine[number].segment.load(file_of(mine[number]), staging); },
      [&](std::uint64_t number, Bytes staging) {
        const auto& turn = mine[number];
        const auto block = turn.block->number;
        exchange.end_windows_before(turn.window);
        if (share_out(turn, staging, exchange) !=
            index.checksums.at(block)[turn.segment.first / layout.segment_size]) {
          throw DamagedDataError("wrong data read back: block " + std::to_string(block) + " of " +
                                 file_of(turn).path().filename().string() + " fails its checksum");
        }
      });
  exchange.end_windows_before(layout.segments_per_block());
}

}  // namespace ckptlab
