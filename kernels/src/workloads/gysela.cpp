#include "workloads/gysela.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <sstream>
#include <stdexcept>

#include "workloads/gysela_field.hpp"

namespace ckptlab {
namespace {

Tiling tiling_of(const Json& description) {
  const auto& mesh = description.at("mesh");
  return {.shape = {mesh.at("vpar"), mesh.at("phi"), mesh.at("theta"), mesh.at("r")},
          .parts = {1, 1, description.at("ranks_theta"), description.at("ranks_r")}};
}

// Calls visit(global index of its first element, values) on each row along r.
template <typename Visit>
void for_each_row(const Variable& variable, Visit visit) {
  const auto& [offset, extent] = variable.box;
  for (std::uint64_t vpar = 0; vpar < extent[0]; ++vpar) {
    for (std::uint64_t phi = 0; phi < extent[1]; ++phi) {
      for (std::uint64_t theta = 0; theta < extent[2]; ++theta) {
        auto* values = reinterpret_cast<double*>(variable.memory.at({vpar, phi, theta, 0}));
        visit(Index{offset[0] + vpar, offset[1] + phi, offset[2] + theta, offset[3]},
              std::span(values, extent[3]));
      }
    }
  }
}

void require_row(const Variable& variable, const Index& start, std::span<const double> row,
                 std::span<const double> expected) {
  if (std::memcmp(row.data(), expected.data(), row.size_bytes()) == 0) return;
  const auto same_bits = [](double left, double right) {
    return std::bit_cast<std::uint64_t>(left) == std::bit_cast<std::uint64_t>(right);
  };
  const auto r = static_cast<std::size_t>(std::ranges::mismatch(row, expected, same_bits).in1 - row.begin());
  std::ostringstream reason;
  reason.precision(17);
  reason << "wrong data read back: f[" << start[0] << ", " << start[1] << ", " << start[2] << ", "
         << start[3] + r << "] of mu " << variable.group << " is " << row[r] << ", not " << expected[r];
  throw std::runtime_error(reason.str());
}

}  // namespace

void fill_field(const Variable& variable, std::uint64_t step) {
  const GyselaField field(variable.tiling.shape, variable.group, step);
  for_each_row(variable, [&](const Index& start, std::span<double> row) { field.fill_row(start, row); });
}

void require_equal(const Variable& found, const Variable& expected) {
  for_each_row(found, [&](const Index& start, std::span<double> row) {
    const auto* values = expected.memory.at(Box{.offset = start}.relative_to(expected.box.offset).offset);
    require_row(found, start, row, {reinterpret_cast<const double*>(values), row.size()});
  });
}

Gysela::Gysela(const Json& description, MPI_Comm comm, std::shared_ptr<Buffer> array)
    : description_(description),
      comm_(comm),
      tiling_(tiling_of(description)),
      mu_comm_(mpi::Comm::split(comm, mpi::rank(comm) / tiling_.block_count(), 0)),
      r_comm_(mpi::Comm::split(mu_comm_, mpi::rank(mu_comm_) / tiling_.parts[r_axis], 0)),
      array_(std::move(array)) {
  const auto box = tiling_.block(mpi::rank(mu_comm_));
  const auto ghosts = description.at("ghost_cells").get<std::uint64_t>();
  const auto with_ghosts = [&](Index extent) {
    extent[theta_axis] += 2 * ghosts;
    extent[r_axis] += 2 * ghosts;
    return extent;
  };
  if (!array_) {
    // Room for the largest block, since this rank reads another's back.
    array_ =
        std::make_shared<Buffer>(Box{.extent = with_ghosts(tiling_.largest_block())}.count() * sizeof(double),
                                 description.at("array") == "huge_pages" ? Pages::huge : Pages::ordinary);
  }
  f_ = {.name = "f",
        .type = Type::float64,
        .tiling = tiling_,
        .group = mpi::rank(comm) / tiling_.block_count(),
        .groups = description.at("mu"),
        .box = box,
        .memory = {.base = array_->data(),
                   .item_size = sizeof(double),
                   .allocated = with_ghosts(box.extent),
                   .inside = {.offset = {0, 0, ghosts, ghosts}, .extent = box.extent}},
        .group_comm = mu_comm_,
        .row_comm = r_comm_};
}

std::unique_ptr<Stream> Gysela::seen_from(MPI_Comm comm) const {
  return std::make_unique<Gysela>(description_, comm, array_);
}

Step Gysela::step(std::uint64_t number) const {
  return {.number = number, .variables = {f_}, .stream = name(), .comm = comm_};
}

Step Gysela::produce(std::uint64_t number) {
  fill_field(f_, number);
  return step(number);
}

Step Gysela::blank(std::uint64_t number) {
  std::memset(array_->data(), 0xff, array_->size());  // NaN
  return step(number);
}

void Gysela::check(const Step& step) const {
  for (const auto& variable : step.variables) {
    const GyselaField field(tiling_.shape, variable.group, step.number);
    std::vector<double> expected(variable.box.extent[r_axis]);
    for_each_row(variable, [&](const Index& start, std::span<double> row) {
      field.fill_row(start, expected);
      require_row(variable, start, row, expected);
    });
  }
}

}  // namespace ckptlab
