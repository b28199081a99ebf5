// Like pacnt, but one file per mu and theta block, written collectively by the r communicator.
#include <set>

#include "methods/parts/stacked.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

class ParR final : public Stacked {
 public:
  using Stacked::Stacked;

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    const auto row = mpi::rank(variable.group_comm) / variable.tiling.parts.back();
    note_file(write_stacked(folder / file_name(variable, row), variable.row_comm, variable, step));
  }

  // The ranks of an r communicator span the same theta range, so they need the same files.
  void read_variable(const Variable& variable, const Path& folder) override {
    const auto ranks_r = variable.tiling.parts.back();
    std::set<std::uint64_t> rows;
    for (const auto block : variable.tiling.blocks_touching(variable.box)) rows.insert(block / ranks_r);
    for (const auto row : rows) {
      read_stacked(folder / file_name(variable, row), variable.row_comm, variable, row * ranks_r, ranks_r);
    }
  }

 private:
  static std::string file_name(const Variable& variable, std::uint64_t row) {
    return file_stem(variable, "theta", row) + ".h5";
  }
};

const bool par_r_registered = register_method<ParR>("par_r");

}  // namespace
}  // namespace ckptlab
