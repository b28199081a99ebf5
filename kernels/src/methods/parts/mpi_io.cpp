#include "methods/parts/mpi_io.hpp"

#include <array>
#include <cstdlib>

#include "methods/method.hpp"

namespace ckptlab::mpi_io {
namespace {

#ifdef OPEN_MPI
constexpr bool is_open_mpi = true;
#else
constexpr bool is_open_mpi = false;
#endif

Json hints_of(MPI_File file) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(file, &info);
  int count = 0;
  MPI_Info_get_nkeys(info, &count);
  Json hints = Json::object();
  for (int number = 0; number < count; ++number) {
    std::array<char, MPI_MAX_INFO_KEY + 1> key{};
    std::array<char, MPI_MAX_INFO_VAL + 1> value{};
    int found = 0;
    MPI_Info_get_nthkey(info, number, key.data());
    MPI_Info_get(info, key.data(), MPI_MAX_INFO_VAL, value.data(), &found);
    hints[key.data()] = value.data();
  }
  MPI_Info_free(&info);
  return hints;
}

std::string name_of_causes(std::uint32_t causes) {
  const std::array<std::pair<std::uint32_t, const char*>, 5> names{{
      {H5D_MPIO_SET_INDEPENDENT, "independent was asked for"},
      {H5D_MPIO_DATATYPE_CONVERSION, "type conversion"},
      {H5D_MPIO_MPI_OPT_TYPES_ENV_VAR_DISABLED, "HDF5_MPI_OPT_TYPES is off"},
      {H5D_MPIO_NOT_SIMPLE_OR_SCALAR_DATASPACES, "the dataspace is not simple"},
      {H5D_MPIO_NOT_CONTIGUOUS_OR_CHUNKED_DATASET, "the dataset is neither contiguous nor chunked"},
  }};
  for (const auto& [bit, name] : names) {
    if ((causes & bit) != 0) return name;
  }
  return "HDF5 cause " + std::to_string(causes);
}

}  // namespace

void select_layer(const std::string& layer) {
  // ROMIO's component carries its version in its name, so it is chosen by excluding the other.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread exists yet.
  setenv("OMPI_MCA_io", layer == "ompio" ? "ompio" : "^ompio", 1);
}

void require_layer(const std::string& layer) {
  if (layer == "ompio" && !is_open_mpi) throw Unavailable("only Open MPI has the MPI-IO layer OMPIO");
}

void use_driver(hid_t file_access, MPI_Comm comm, const Json& hints) {
  MPI_Info info = MPI_INFO_NULL;
  if (!hints.empty()) MPI_Info_create(&info);
  for (const auto& [key, value] : hints.items()) {
    MPI_Info_set(info, key.c_str(), value.get<std::string>().c_str());
  }
  h5::check(H5Pset_fapl_mpio(file_access, comm, info));
  if (!hints.empty()) MPI_Info_free(&info);
}

Json facts_of_file(hid_t file) {
  void* handle = nullptr;
  h5::check(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle));
  const auto hints = hints_of(*static_cast<MPI_File*>(handle));
  // MPI has no call that names the layer. ROMIO always reports both of these, asked for or not.
  const bool romio = hints.contains("romio_cb_write") && hints.contains("ind_wr_buffer_size");
  const char* const other = is_open_mpi ? "ompio" : "unknown";
  return {{"mpi_io", romio ? "romio" : other}, {"hints", hints}};
}

Json facts_of_transfer(hid_t transfer) {
  H5D_mpio_actual_io_mode_t mode{};
  h5::check(H5Pget_mpio_actual_io_mode(transfer, &mode));
  if (mode == H5D_MPIO_CONTIGUOUS_COLLECTIVE || mode == H5D_MPIO_CHUNK_COLLECTIVE) {
    return {{"transfer", "collective"}};
  }
  std::uint32_t local = 0;
  std::uint32_t global = 0;
  h5::check(H5Pget_mpio_no_collective_cause(transfer, &local, &global));
  return {{"transfer", mode == H5D_MPIO_CHUNK_MIXED ? "mixed" : "independent"},
          {"not_collective_because", name_of_causes(local | global)}};
}

}  // namespace ckptlab::mpi_io
