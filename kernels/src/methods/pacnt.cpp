// One file per mu. Each rank's block is contiguous along a leading rank axis, written collectively.
#include "methods/parts/stacked.hpp"

namespace ckptlab {
namespace {

class Pacnt final : public Stacked {
 public:
  using Stacked::Stacked;

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    note_file(write_stacked(folder / (file_stem(variable) + ".h5"), variable.group_comm, variable, step));
  }

  void read_variable(const Variable& variable, const Path& folder) override {
    read_stacked(folder / (file_stem(variable) + ".h5"), variable.group_comm, variable, 0,
                 variable.tiling.block_count());
  }
};

const bool pacnt_registered = register_method<Pacnt>("pacnt");

}  // namespace
}  // namespace ckptlab
