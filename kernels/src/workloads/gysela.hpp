// GYSELA's restart data: for each mu, the array f(vpar, phi, theta, r) on a p_r x p_theta grid of ranks.
#pragma once

#include "support/buffer.hpp"
#include "support/mpi.hpp"
#include "workloads/workload.hpp"

namespace ckptlab {

inline constexpr std::size_t theta_axis = 2;
inline constexpr std::size_t r_axis = 3;

// Fills the variable's box with the field's values.
void fill_field(const Variable& variable, std::uint64_t step);
// Throws, naming the first element in which two variables with the same box differ.
void require_equal(const Variable& found, const Variable& expected);

class Gysela final : public Stream {
 public:
  Gysela(const Json& description, MPI_Comm comm, std::shared_ptr<Buffer> array = nullptr);

  [[nodiscard]] std::string name() const override { return "restart"; }
  [[nodiscard]] std::uint64_t steps() const override { return 1; }
  Step produce(std::uint64_t number) override;
  Step blank(std::uint64_t number) override;
  void check(const Step& step) const override;
  [[nodiscard]] std::unique_ptr<Stream> seen_from(MPI_Comm comm) const override;

 private:
  [[nodiscard]] Step step(std::uint64_t number) const;

  Json description_;
  MPI_Comm comm_;
  Tiling tiling_;
  mpi::Comm mu_comm_;
  mpi::Comm r_comm_;
  std::shared_ptr<Buffer> array_;
  Variable f_;
};

}  // namespace ckptlab
