#include "methods/parts/library_io.hpp"

#include <algorithm>

#include "methods/parts/mpi_io.hpp"

namespace ckptlab {
namespace {

// Aligning smaller objects would scatter the metadata over the file.
constexpr std::uint64_t smallest_aligned_object = 4096;

h5::Id memory_space(const View& memory) {
  return h5::select(h5::space(h5::shape_of(memory.allocated)), {.box = memory.inside});
}

h5::Id file_space(const OpenDataset& dataset, const h5::Region& region) {
  return h5::select(h5::Id(H5Dget_space(dataset.dataset)), region);
}

}  // namespace

void OpenDataset::close() {
  dataset.close();
  file.close();
}

LibraryIo::LibraryIo(const Json& settings)
    : alignment_(settings.at("alignment")),
      collective_(settings.at("transfer") == "collective"),
      pack_ghosts_(settings.at("ghosts") == "pack"),
      hints_(settings.at("hints")),
      layer_(settings.at("mpi_io")) {
  mpi_io::require_layer(layer_);
}

void LibraryIo::share_file(hid_t file_access, MPI_Comm comm) {
  mpi_io::use_driver(file_access, comm, hints_);
}

h5::Id LibraryIo::file_access(MPI_Comm comm) {
  auto access = h5::file_access();
  if (comm != MPI_COMM_NULL) share_file(access, comm);
  if (alignment_ > 1) h5::check(H5Pset_alignment(access, smallest_aligned_object, alignment_));
  return access;
}

OpenDataset LibraryIo::describe(h5::Id file, h5::Id dataset, hid_t access) {
  const bool through_mpi_io = H5Pget_driver(access) == H5FD_MPIO;
  if (through_mpi_io) {
    const auto facts = mpi_io::facts_of_file(file);
    if (layer_ != "default" && facts.at("mpi_io") != layer_) {
      throw std::runtime_error("asked for the MPI-IO layer " + layer_ + " and got " + facts["mpi_io"].dump());
    }
    note_effective(facts);
    std::string ignored;
    for (const auto& [key, value] : hints_.items()) {
      if (facts.at("hints").value(key, Json()) != value) ignored += (ignored.empty() ? "" : ", ") + key;
    }
    if (!ignored.empty()) note_effective({{"ignored_hints", ignored}});
  }
  return {.file = std::move(file), .dataset = std::move(dataset), .through_mpi_io = through_mpi_io};
}

OpenDataset LibraryIo::create_dataset(const Path& path, MPI_Comm comm, const Variable& variable,
                                      std::uint64_t step, const h5::Shape& shape, hid_t properties) {
  const auto access = file_access(comm);
  h5::Id file(H5Fcreate(get_mpi_io_path(path).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
  auto dataset = h5::create_dataset(file, variable.name, hdf5_type(variable.type), shape, properties);
  h5::write_attribute(dataset, "step", step);
  return describe(std::move(file), std::move(dataset), access);
}

OpenDataset LibraryIo::open_dataset(const Path& path, MPI_Comm comm, const Variable& variable) {
  const auto access = file_access(comm);
  h5::Id file(H5Fopen(get_mpi_io_path(path).c_str(), H5F_ACC_RDONLY, access));
  auto dataset = h5::open_dataset(file, variable.name);
  return describe(std::move(file), std::move(dataset), access);
}

h5::Id LibraryIo::transfer_properties(const OpenDataset& dataset) const {
  h5::Id transfer(H5Pcreate(H5P_DATASET_XFER));
  if (dataset.through_mpi_io && collective_) h5::check(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
  return transfer;
}

View LibraryIo::memory_for(const Variable& variable) {
  const auto& memory = variable.memory;
  if (memory.bytes() == 0 || memory.is_contiguous()) return memory;
  note_effective({{"ghosts", pack_ghosts_ ? "pack" : "hyperslab"}});
  if (!pack_ghosts_) return memory;
  if (packed_.size() < memory.bytes()) packed_ = Buffer(memory.bytes(), Pages::ordinary);
  return View::dense(packed_.data(), memory.item_size, memory.inside.extent);
}

void LibraryIo::write_region(const OpenDataset& target, const h5::Region& region, const Variable& variable) {
  const auto memory = memory_for(variable);
  if (memory.base != variable.memory.base) variable.memory.pack(0, {memory.base, memory.bytes()});
  const auto transfer = transfer_properties(target);
  h5::check(H5Dwrite(target.dataset, hdf5_type(variable.type), memory_space(memory),
                     file_space(target, region), transfer, memory.base));
  if (target.through_mpi_io) note_effective(mpi_io::facts_of_transfer(transfer));
  if (const auto address = H5Dget_offset(target.dataset); address != HADDR_UNDEF) {
    note_effective({{"alignment", address % alignment_ == 0 ? alignment_ : 1}});
  }
}

void LibraryIo::read_region(const OpenDataset& source, const h5::Region& region, const Variable& variable) {
  const auto memory = memory_for(variable);
  const auto transfer = transfer_properties(source);
  h5::check(H5Dread(source.dataset, hdf5_type(variable.type), memory_space(memory),
                    file_space(source, region), transfer, memory.base));
  if (source.through_mpi_io) note_effective(mpi_io::facts_of_transfer(transfer));
  if (memory.base != variable.memory.base) variable.memory.unpack(0, {memory.base, memory.bytes()});
}

}  // namespace ckptlab
