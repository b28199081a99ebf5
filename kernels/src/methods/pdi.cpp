// Hands the field to the PDI library, where a specification tree writes it in the layout of a native
// method. That method reads it back, so no tree vouches for itself.
#include "methods/parts/new_files.hpp"

#ifdef CKPTLAB_HAVE_PDI
#include <paraconf.h>
#include <pdi.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "support/mpi.hpp"
#endif

namespace ckptlab {
namespace {

#ifdef CKPTLAB_HAVE_PDI

// A tree cannot turn HDF5's file locking off, and HDF5 reads this variable only when it starts.
// NOLINTNEXTLINE(concurrency-mt-unsafe): no thread exists yet.
const int locking_off = setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0);

// A row's reason is one line.
[[noreturn]] void fail(std::string message) {
  std::ranges::replace(message, '\n', ' ');
  throw std::runtime_error("PDI: " + message);
}

void check(PDI_status_t status) {
  if (status != PDI_OK) fail(PDI_errmsg());
}

// PDI, initialised with a tree. It has one state for the whole process.
class Session {
 public:
  explicit Session(const std::string& text) {
    if (std::exchange(exists, true)) throw std::logic_error("PDI cannot hold two trees at a time");
    PC_errhandler(PC_NULL_HANDLER);
    tree_ = PC_parse_string(text.c_str());
    if (PC_status(tree_) != PC_OK) fail(PC_errmsg());
    PDI_errhandler(PDI_NULL_HANDLER);
    check(PDI_init(tree_));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    PDI_finalize();
    PC_tree_destroy(&tree_);
    // The plugin decl_hdf5 closes the HDF5 library, which starts again with its error printing on.
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    exists = false;
  }

 private:
  static inline bool exists = false;
  PC_tree_t tree_{};
};

// In order: an array's size must be shared before the array.
using Exposed = std::vector<std::pair<const char*, const void*>>;

void expose(const char* event, const Exposed& values) {
  // The handler is per thread, and the default one exits.
  PDI_errhandler(PDI_NULL_HANDLER);
  for (const auto& [name, value] : values) check(PDI_share(name, value, PDI_OUT));
  check(PDI_event(event));
  for (const auto& [name, value] : std::views::reverse(values)) check(PDI_reclaim(name));
}

std::string pdi_version() {
  unsigned long version = 0;
  check(PDI_version(&version, 0));
  const auto byte = [&](unsigned shift) { return std::to_string((version >> shift) & 0xFFU); };
  return byte(24) + "." + byte(16) + "." + byte(8);
}

// Where a layout puts this rank's block. The file holds `layers` consecutive blocks, this one at `layer`.
struct Destination {
  std::string stem;
  std::uint64_t layer = 0;
  std::uint64_t layers = 1;
  h5::Region region;
};

Destination destination_in(const std::string& layout, const Variable& variable) {
  const auto block = mpi::rank(variable.group_comm);
  const auto blocks = variable.tiling.block_count();
  const auto ranks_r = variable.tiling.parts.back();
  const Box corner{.extent = variable.box.extent};
  if (layout == "sync") return {file_stem(variable, "rank", block), 0, 1, {.box = corner}};
  if (layout == "para") return {file_stem(variable), block, blocks, {.box = variable.box}};
  if (layout == "pacnt") return {file_stem(variable), block, blocks, {.box = corner, .layer = block}};
  if (layout != "par_r") throw std::logic_error("pdi has no layout " + layout);
  const auto layer = block % ranks_r;
  return {file_stem(variable, "theta", block / ranks_r), layer, ranks_r, {.box = corner, .layer = layer}};
}

class Pdi final : public NewFiles {
 public:
  explicit Pdi(const Json& settings)
      : layout_(settings.at("layout")),
        reader_(make_method(layout_, settings)),
        session_(settings.at("tree")),
        version_(pdi_version()) {}

 protected:
  void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) override {
    const auto destination = destination_in(layout_, variable);
    const auto path = folder / (destination.stem + ".h5");
    const auto file_name = get_mpi_io_path(path).native();
    const std::uint64_t path_size = file_name.size();
    const auto largest = variable.tiling.largest_block();
    const auto first = mpi::rank(variable.group_comm);
    // Only a file's first rank does anything for all of its blocks.
    const std::uint64_t listed = destination.layer == 0 ? destination.layers : 1;
    std::vector<Index> offsets;
    std::vector<Index> extents;
    for (auto number = first; number < first + listed; ++number) {
      const auto block = variable.tiling.block(number);
      offsets.push_back(block.offset);
      extents.push_back(block.extent);
    }

    expose("checkpoint", {{"step", &step},
                          {"mu", &variable.group},
                          {"file_name_size", &path_size},
                          {"file_name", file_name.c_str()},
                          {"mu_comm", &variable.group_comm},
                          {"r_comm", &variable.row_comm},
                          {"shape", variable.tiling.shape.data()},
                          {"offset", variable.box.offset.data()},
                          {"extent", variable.box.extent.data()},
                          {"largest_extent", largest.data()},
                          {"layer", &destination.layer},
                          {"layers", &destination.layers},
                          {"listed", &listed},
                          {"offsets", offsets.data()},
                          {"extents", extents.data()},
                          {"memory_shape", variable.memory.allocated.data()},
                          {"memory_start", variable.memory.inside.offset.data()},
                          {variable.name.c_str(), variable.memory.base}});

    // Unlike stat, this need not ask a parallel file system's servers for the size.
    if (access(path.c_str(), F_OK) != 0) {
      throw std::runtime_error("the PDI tree did not write " + path.filename().string() +
                               ": it must write to $file_name on the event checkpoint");
    }
    note_file({.path = path,
               .owned = destination.layer == 0,
               .block = Placement{.dataset = variable.name, .region = destination.region}});
    note_effective({{"pdi", version_}, {"read_by", layout_}});
  }

  void read_variable(const Variable& variable, const Path& folder) override {
    reader_->read(folder, {.variables = {variable}});
    note_effective(reader_->take_effective_settings());
    note_effective({{"pdi", version_}, {"read_by", layout_}});
  }

 private:
  std::string layout_;
  std::unique_ptr<Method> reader_;
  Session session_;
  std::string version_;
};

const bool pdi_registered = register_method<Pdi>("pdi");

#else

std::unique_ptr<Method> refuse_pdi(const Json& /*settings*/) {
  throw Unavailable(
      "this kernel was built without PDI: add -DCKPTLAB_PDI=ON and -DPDI_ROOT=... to the site's "
      "cmake_options");
}

const bool pdi_registered = add_method("pdi", refuse_pdi);

#endif

}  // namespace
}  // namespace ckptlab
