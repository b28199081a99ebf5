// One of GTC's outputs: one-dimensional variables of mixed types, written at many steps.
#pragma once

#include "support/buffer.hpp"
#include "workloads/workload.hpp"

namespace ckptlab {

class GtcOutput final : public Stream {
 public:
  GtcOutput(Json description, MPI_Comm comm, std::shared_ptr<Buffer> memory = nullptr);

  [[nodiscard]] std::string name() const override { return step_.stream; }
  [[nodiscard]] std::uint64_t steps() const override { return description_.at("steps"); }
  Step produce(std::uint64_t number) override;
  [[nodiscard]] Step get_later_step(const Step& first, std::uint64_t index) const override;
  Step blank(std::uint64_t number) override;
  void check(const Step& step) const override;
  [[nodiscard]] std::unique_ptr<Stream> seen_from(MPI_Comm comm) const override;

 private:
  [[nodiscard]] std::uint64_t get_window_margin() const;

  Json description_;
  std::shared_ptr<Buffer> memory_;
  Step step_;
};

}  // namespace ckptlab
