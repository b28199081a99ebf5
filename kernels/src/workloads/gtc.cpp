#include "workloads/gtc.hpp"

#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "support/checksum.hpp"
#include "support/mpi.hpp"
#include "workloads/scramble.hpp"

namespace ckptlab {
namespace {

constexpr std::array types{Type::float64, Type::float32, Type::int32};

// Each step is the one before, shifted by one cell: a window that slides over a slightly longer array.
constexpr std::uint64_t cell_size = 8;

// A rank's run of 8-byte cells in each variable.
struct Share {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// The ranks of each pair trade up to a tenth of their particles, so the total stays as it was asked.
Share ragged_share(std::uint64_t cells, std::uint64_t rank, std::uint64_t ranks) {
  const bool has_pair = (rank | 1U) < ranks;
  const auto traded = has_pair ? divide_up(cells - 1, 10 + (scramble(rank / 2) % 30)) : 0;
  if (rank % 2 == 0) return {.first = rank * cells, .count = cells + traded};
  return {.first = (rank * cells) + traded, .count = cells - traded};
}

// The writers are spread evenly over the ranks, from rank 0 on.
Share even_share(std::uint64_t cells, std::uint64_t writers, std::uint64_t rank, std::uint64_t ranks) {
  const auto writer = piece_holding(ranks, writers, rank);
  return {.first = writer * cells, .count = piece_start(ranks, writers, writer) == rank ? cells : 0};
}

// Calls visit(32-bit word in memory, its true value, its number). Each word is a finite float32, and so is
// each pair a finite float64.
template <typename Visit>
void for_each_word(const Step& step, const Variable& variable, std::uint64_t margin_bytes, Visit visit) {
  if (variable.box.count() == 0) return;
  const auto label = step.stream + "/" + variable.name;
  const auto words_per_item = variable.memory.item_size / sizeof(std::uint32_t);
  const auto first = variable.box.offset.back() * words_per_item;
  const auto seed = scramble(Checksum::of(std::as_bytes(std::span(label))) + step.number - step.index) +
                    first + (step.index * cell_size / sizeof(std::uint32_t));
  auto* const words = reinterpret_cast<std::uint32_t*>(variable.memory.base);
  const auto count = (variable.box.count() * words_per_item) + (margin_bytes / sizeof(std::uint32_t));
  for (std::uint64_t word = 0; word < count; ++word) {
    visit(words[word], static_cast<std::uint32_t>(0x3f800000U | (scramble(seed + word) & 0x7fffffU)),
          first + word);
  }
}

}  // namespace

GtcOutput::GtcOutput(Json description, MPI_Comm comm, std::shared_ptr<Buffer> memory)
    : description_(std::move(description)), memory_(std::move(memory)) {
  const auto rank = mpi::rank(comm);
  const auto cells = description_.at("cells").get<std::uint64_t>();
  const auto writers = description_.at("writers").get<std::uint64_t>();
  const auto count = description_.at("variables").get<std::uint64_t>();
  const bool ragged = description_.at("ragged");
  const auto share =
      ragged ? ragged_share(cells, rank, writers) : even_share(cells, writers, rank, mpi::size(comm));
  // Room for the largest share and the scalars, since this rank reads another's back.
  const auto most_cells = ragged ? cells + divide_up(cells, 10) : cells;
  const auto margin = get_window_margin();
  if (!memory_) {
    const auto size = (count * ((most_cells * cell_size) + margin)) + cell_size + (2 * margin);
    memory_ = std::make_shared<Buffer>(size, Pages::ordinary);
  }

  step_ = {.stream = description_.at("name"),
           .comm = comm,
           .file_per_step = description_.at("file_per_step"),
           .file_per_rank = !description_.at("root_only")};
  if (!step_.file_per_rank) step_.comm = rank == 0 ? MPI_COMM_SELF : MPI_COMM_NULL;

  auto* next = memory_->data();
  const auto add = [&](std::string name, Type type, std::uint64_t first, std::uint64_t items,
                       std::uint64_t total) {
    const Box box{.offset = {0, 0, 0, first}, .extent = {1, 1, 1, items}};
    step_.variables.push_back({.name = std::move(name),
                               .type = type,
                               .tiling = {.shape = {1, 1, 1, total}},
                               .dimensions = 1,
                               .box = box,
                               .memory = View::dense(next, size_of(type), box.extent)});
    next += (items * size_of(type)) + margin;
  };
  for (std::uint64_t number = 0; number < count; ++number) {
    const auto type = types[number % types.size()];
    const auto per_cell = sizeof(double) / size_of(type);
    add("v" + std::to_string(number), type, share.first * per_cell, share.count * per_cell,
        writers * cells * per_cell);
  }
  if (description_.at("scalars")) {
    add("counter", Type::int32, rank, 1, writers);
    add("weight", Type::float32, rank, 1, writers);
  }
}

std::uint64_t GtcOutput::get_window_margin() const {
  return (steps() - 1) * cell_size;
}

std::unique_ptr<Stream> GtcOutput::seen_from(MPI_Comm comm) const {
  return std::make_unique<GtcOutput>(description_, comm, memory_);
}

Step GtcOutput::produce(std::uint64_t number) {
  step_.number = number;
  for (const auto& variable : step_.variables) {
    for_each_word(step_, variable, get_window_margin(),
                  [](std::uint32_t& word, std::uint32_t value, std::uint64_t) { word = value; });
  }
  return step_;
}

Step GtcOutput::get_later_step(const Step& first, std::uint64_t index) const {
  auto step = first;
  step.number += step.index = index;
  for (auto& variable : step.variables) variable.memory.base += index * cell_size;
  return step;
}

Step GtcOutput::blank(std::uint64_t number) {
  step_.number = number;
  for (const auto& variable : step_.variables)
    std::memset(variable.memory.base, 0xff, variable.memory.bytes());
  return step_;
}

void GtcOutput::check(const Step& step) const {
  for (const auto& variable : step.variables) {
    for_each_word(step, variable, 0, [&](std::uint32_t word, std::uint32_t value, std::uint64_t position) {
      if (word == value) return;
      throw std::runtime_error("wrong data read back: word " + std::to_string(position) + " of " +
                               variable.name + " in output " + std::to_string(step.index + 1) + " of " +
                               step.stream);
    });
  }
}

}  // namespace ckptlab
