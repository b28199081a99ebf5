// One ADIOS2 stream for each output, with its steps appended and each variable a global array.
#include "methods/method.hpp"

#ifdef CKPTLAB_HAVE_ADIOS2
#include <adios2.h>

#include <optional>
#include <utility>

#include "methods/parts/bp_files.hpp"
#include "support/mpi.hpp"
#endif

namespace ckptlab {
namespace {

#ifdef CKPTLAB_HAVE_ADIOS2

// An array of one group among several gets the group's number as its first axis.
adios2::Dims dims_of(const Variable& variable, std::uint64_t leading, const Index& index) {
  adios2::Dims dims(index.end() - static_cast<std::ptrdiff_t>(variable.dimensions), index.end());
  if (variable.groups > 0) dims.insert(dims.begin(), leading);
  return dims;
}

template <typename Item>
void select(adios2::Variable<Item>& stored, const Variable& variable) {
  stored.SetSelection(
      {dims_of(variable, variable.group, variable.box.offset), dims_of(variable, 1, variable.box.extent)});
  if (const auto& memory = variable.memory; memory.inside != Box{.extent = memory.allocated}) {
    stored.SetMemorySelection(
        {dims_of(variable, 0, memory.inside.offset), dims_of(variable, 1, memory.allocated)});
  }
}

// Calls visit(variable, its memory as a typed pointer) on each variable of which this rank has a part.
template <typename Visit>
void for_each_part(const Step& step, Visit visit) {
  for (const auto& variable : step.variables) {
    auto* const base = variable.memory.base;
    if (variable.box.count() == 0) continue;
    if (variable.type == Type::float64) visit(variable, reinterpret_cast<double*>(base));
    if (variable.type == Type::float32) visit(variable, reinterpret_cast<float*>(base));
    if (variable.type == Type::int32) visit(variable, reinterpret_cast<std::int32_t*>(base));
  }
}

class Adios2 final : public Method {
 public:
  explicit Adios2(const Json& settings)
      : engine_name_(settings.at("engine")),
        writers_(settings.at("writers")),
        parameters_(settings.at("parameters")) {}

  void open(const Path& folder) override {
    folder_ = folder;
    written_.clear();
    is_root_ = false;
  }

  void write(const Step& step) override {
    if (step.comm == MPI_COMM_NULL) return;
    if (!engine_) begin_writing(step);
    engine_.BeginStep();
    for_each_part(step, [&]<typename Item>(const Variable& variable, const Item* data) {
      auto stored = io_.InquireVariable<Item>(variable.name);
      if (!stored)
        stored = io_.DefineVariable<Item>(variable.name,
                                          dims_of(variable, variable.groups, variable.tiling.shape));
      select(stored, variable);
      engine_.Put(stored, data);
    });
    engine_.EndStep();
  }

  void read(const Path& folder, const Step& step) override {
    if (step.comm == MPI_COMM_NULL) return;
    if (!engine_) {
      stream_ = folder / (step.stream + ".bp");
      open_engine(stream_, adios2::Mode::ReadRandomAccess, step.comm, {});
    }
    for_each_part(step, [&]<typename Item>(const Variable& variable, Item* data) {
      auto stored = io_.InquireVariable<Item>(variable.name);
      if (!stored)
        throw std::runtime_error("wrong data read back: " + step.stream + " has no " + variable.name);
      stored.SetStepSelection({step.index, 1});
      select(stored, variable);
      engine_.Get(stored, data);
    });
    engine_.PerformGets();
  }

  void close() override {
    if (!engine_) return;
    const bool writes = engine_.OpenMode() == adios2::Mode::Write;
    if (writes) written_ = bp::open_files(stream_);
    engine_.Close();
    if (!writes) bp::remove_reader_profile(stream_);
    engine_ = {};
    adios_.reset();
    if (writes && is_root_) std::ranges::copy(bp::index_files(stream_), std::back_inserter(written_));
  }

  [[nodiscard]] std::vector<Path> files_to_flush() const override { return written_; }

  [[nodiscard]] std::vector<StoredFile> files() const override {
    if (is_root_) return bp::all_files(stream_);
    std::vector<StoredFile> files;
    files.reserve(written_.size());
    for (const auto& path : written_) files.push_back({.path = path});
    return files;
  }

  [[nodiscard]] Json costs() const override {
    return is_root_ ? bp::metadata_costs(stream_) : Json::object();
  }

  Json take_effective_settings() override { return std::exchange(effective_, Json::object()); }

 private:
  void begin_writing(const Step& step) {
    adios2::Params parameters = parameters_;
    if (writers_ > 0) parameters["NumAggregators"] = std::to_string(std::min(writers_, mpi::size(step.comm)));
    stream_ = folder_ / (step.stream + ".bp");
    is_root_ = mpi::is_root(step.comm);
    open_engine(stream_, adios2::Mode::Write, step.comm, parameters);
  }

  void open_engine(const Path& path, adios2::Mode mode, MPI_Comm comm, const adios2::Params& parameters) {
    io_ = adios_.emplace(comm).DeclareIO("ckptlab");
    io_.SetEngine(engine_name_);
    io_.SetParameters(parameters);
    engine_ = io_.Open(path, mode);
    effective_ = {{"adios2", ADIOS2_VERSION_STR}, {"engine", engine_.Type()}};
  }

  std::string engine_name_;
  std::uint64_t writers_;
  adios2::Params parameters_;
  Path folder_;
  Path stream_;
  bool is_root_ = false;
  std::vector<Path> written_;
  Json effective_ = Json::object();
  std::optional<adios2::ADIOS> adios_;
  adios2::IO io_;
  adios2::Engine engine_;
};

const bool adios2_registered = register_method<Adios2>("adios2");

#else

std::unique_ptr<Method> refuse_adios2(const Json& /*settings*/) {
  throw Unavailable("this kernel was built without ADIOS2");
}

const bool adios2_registered = add_method("adios2", refuse_adios2);

#endif

}  // namespace
}  // namespace ckptlab
