// The layout of pacnt, through HDF5's subfiling driver, which stripes each file over files_per_mu subfiles.
#include <cstdlib>

#include "methods/parts/stacked.hpp"
#include "support/mpi.hpp"

#if defined(CKPTLAB_REQUIRE_SUBFILING) && !defined(H5_HAVE_SUBFILING_VFD)
#error "This HDF5 was built without the subfiling driver."
#endif

namespace ckptlab {
namespace {

// These would move the data out of the scratch directory that the row names, to where nothing flushes, evicts
// or deletes it.
// NOLINTBEGIN(concurrency-mt-unsafe): no thread exists yet.
const int subfile_prefix_unset = unsetenv("H5FD_SUBFILING_SUBFILE_PREFIX");
const int config_prefix_unset = unsetenv("H5FD_SUBFILING_CONFIG_FILE_PREFIX");
// NOLINTEND(concurrency-mt-unsafe)

class Subfiling final : public Stacked {
 public:
  explicit Subfiling(const Json& settings) : Stacked(settings), files_per_mu_(settings.at("files_per_mu")) {
#ifndef H5_HAVE_SUBFILING_VFD
    throw Unavailable("this HDF5 was built without the subfiling driver");
#endif
    if (!mpi::has_full_thread_support()) throw Unavailable("this MPI lacks MPI_THREAD_MULTIPLE");
  }

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    const auto name = file_stem(variable) + ".h5";
    if (files_per_mu_ != "nodes") subfiles_ = files_per_group(files_per_mu_, variable);
    auto stub = write_stacked(folder / name, variable.group_comm, variable, step);
    stub.holds_data = false;
    stub.block.reset();
    note_file(stub);
    note_subfiles(folder, name, variable.group_comm);
  }

  void read_variable(const Variable& variable, const Path& folder) override {
    read_stacked(folder / (file_stem(variable) + ".h5"), variable.group_comm, variable, 0,
                 variable.tiling.block_count());
  }

  void share_file([[maybe_unused]] hid_t file_access, [[maybe_unused]] MPI_Comm comm) override {
#ifdef H5_HAVE_SUBFILING_VFD
    h5::check(H5Pset_mpi_params(file_access, comm, MPI_INFO_NULL));
    H5FD_subfiling_config_t configuration;
    h5::check(H5Pget_fapl_subfiling(file_access, &configuration));
    const h5::Id concentrators(configuration.ioc_fapl_id);
    if (subfiles_) configuration.shared_cfg.stripe_count = static_cast<std::int32_t>(*subfiles_);
    h5::check(H5Pset_fapl_subfiling(file_access, &configuration));
#endif
  }

 private:
  // HDF5 does not say which node wrote which subfile, so the ranks of every node share out all of them.
  void note_subfiles(const Path& folder, const std::string& stub, MPI_Comm comm) {
    std::string names;
    if (mpi::is_root(comm)) {
      for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const auto found = entry.path().filename().string();
        if (found.starts_with(stub + ".subfile_")) names += found + "/";
      }
    }
    mpi::broadcast(names, comm);
    const auto node = mpi::Comm::node(comm);
    const bool is_roots_node = mpi::min(mpi::rank(comm), node) == 0;
    std::uint64_t listed = 0;
    std::uint64_t subfiles = 0;
    for (const auto& found : Path(names).parent_path()) {
      const bool holds_data = found.extension() != ".config";
      if (listed++ % mpi::size(node) == mpi::rank(node))
        note_file({.path = folder / found, .owned = is_roots_node, .holds_data = holds_data});
      subfiles += holds_data ? 1 : 0;
    }
    note_effective({{"files_per_mu", subfiles}});
  }

  Json files_per_mu_;
  // Empty for HDF5's default, one for each node. When reading, HDF5 takes the count that the file has.
  std::optional<std::uint64_t> subfiles_;
};

const bool subfiling_registered = register_method<Subfiling>("subfiling");

}  // namespace
}  // namespace ckptlab
