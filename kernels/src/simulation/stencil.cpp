#include "simulation/stencil.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "support/buffer.hpp"
#include "support/mpi.hpp"
#include "workloads/gysela.hpp"

namespace ckptlab {
namespace {

// Keeps each step's state different from the last, after the diffusion has flattened it.
constexpr double source = 1.0 / 1024;
constexpr std::uint64_t reference_slab_bytes = 8U << 20U;

// One cell thick, at this offset along the axis in the whole array.
View layer(View memory, std::size_t axis, std::uint64_t offset) {
  memory.inside.offset[axis] = offset;
  memory.inside.extent[axis] = 1;
  return memory;
}

void exchange_halos(const Variable& variable, std::size_t axis, std::vector<std::byte>& room) {
  const auto& memory = variable.memory;
  const auto parts = variable.tiling.parts[axis];
  const auto stride = axis == r_axis ? 1 : variable.tiling.parts[r_axis];
  const auto rank = mpi::rank(variable.group_comm);
  const auto place = rank / stride % parts;
  const auto above = rank - (place * stride) + ((place + 1) % parts * stride);
  const auto below = rank - (place * stride) + ((place + parts - 1) % parts * stride);
  const auto first = memory.inside.offset[axis];
  const auto last = first + memory.inside.extent[axis] - 1;
  const auto size = layer(memory, axis, first).bytes();
  room.resize(std::max<std::uint64_t>(room.size(), 2 * size));
  const auto sent = Bytes(room).first(size);
  const auto received = Bytes(room).subspan(size, size);

  layer(memory, axis, last).pack(0, sent);
  layer(memory, axis, first - 1).unpack(0, mpi::exchange(sent, above, received, below, variable.group_comm));
  layer(memory, axis, first).pack(0, sent);
  layer(memory, axis, last + 1).unpack(0, mpi::exchange(sent, below, received, above, variable.group_comm));
}

void sweep(const View& memory) {
  const auto [planes, phis, rows, length] = memory.inside.extent;
  const auto pitch = memory.allocated[r_axis];
  // The old values of the row being replaced, and of the one before it, with a halo cell at each end.
  std::vector<double> old_row(length + 2);
  std::vector<double> old_before(length + 2);
  for (std::uint64_t plane = 0; plane < planes * phis; ++plane) {
    auto* row = reinterpret_cast<double*>(memory.at({plane / phis, plane % phis, 0, 0})) - 1;
    std::copy_n(row - pitch, length + 2, old_before.begin());
    for (std::uint64_t theta = 0; theta < rows; ++theta, row += pitch) {
      std::copy_n(row, length + 2, old_row.begin());
      for (std::uint64_t r = 1; r <= length; ++r) {
        const double around = (old_row[r - 1] + old_row[r + 1]) + (old_before[r] + row[r + pitch]);
        row[r] = (0.5 * old_row[r]) + (0.125 * around) + source;
      }
      std::swap(old_row, old_before);
    }
  }
}

}  // namespace

void advance(const Variable& variable, std::uint64_t sweeps) {
  std::vector<std::byte> room;
  for (std::uint64_t done = 0; done < sweeps; ++done) {
    exchange_halos(variable, r_axis, room);
    exchange_halos(variable, theta_axis, room);
    sweep(variable.memory);
  }
}

// Planes along vpar do not interact, so the run is repeated a slab at a time, in little memory.
void require_uninterrupted_state(const Variable& variable, std::uint64_t sweeps) {
  const auto largest = variable.tiling.largest_block();
  const auto plane_bytes = largest[1] * largest[2] * largest[3] * sizeof(double);
  const auto planes = std::clamp<std::uint64_t>(reference_slab_bytes / plane_bytes, 1, largest[0]);
  auto slab = variable;
  slab.memory.allocated[0] = planes;
  const Buffer room(Box{.extent = slab.memory.allocated}.count() * sizeof(double), Pages::ordinary);
  slab.memory.base = room.data();
  for (std::uint64_t first = 0; first < largest[0]; first += planes) {
    slab.box.offset[0] = first;
    slab.box.extent[0] = slab.memory.inside.extent[0] = std::min(planes, largest[0] - first);
    fill_field(slab, 0);
    advance(slab, sweeps);
    require_equal(variable.part(slab.box), slab);
  }
}

}  // namespace ckptlab
