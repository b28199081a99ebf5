// The base of methods whose data goes through the HDF5 library. With default settings, every property
// is HDF5's default, except that file locking is off.
#pragma once

#include "methods/parts/new_files.hpp"
#include "support/buffer.hpp"

namespace ckptlab {

// An open file and the dataset of one variable in it.
struct OpenDataset {
  h5::Id file;
  h5::Id dataset;
  bool through_mpi_io = false;

  void close();
};

class LibraryIo : public NewFiles {
 public:
  explicit LibraryIo(const Json& settings);

  [[nodiscard]] bool prefers_packed_memory() const override { return pack_ghosts_; }

 protected:
  // With MPI_COMM_NULL, a file is this rank's alone and goes through serial HDF5.
  OpenDataset create_dataset(const Path& path, MPI_Comm comm, const Variable& variable, std::uint64_t step,
                             const h5::Shape& shape, hid_t properties = H5P_DEFAULT);
  OpenDataset open_dataset(const Path& path, MPI_Comm comm, const Variable& variable);
  void write_region(const OpenDataset& target, const h5::Region& region, const Variable& variable);
  void read_region(const OpenDataset& source, const h5::Region& region, const Variable& variable);

  // Sets the driver of a file that the ranks of `comm` share.
  virtual void share_file(hid_t file_access, MPI_Comm comm);

 private:
  h5::Id file_access(MPI_Comm comm);
  OpenDataset describe(h5::Id file, h5::Id dataset, hid_t access);
  [[nodiscard]] h5::Id transfer_properties(const OpenDataset& dataset) const;
  // The memory that HDF5 is given: the variable's own, or a dense stand-in if ghosts are to be packed.
  View memory_for(const Variable& variable);

  std::uint64_t alignment_;
  bool collective_;
  bool pack_ghosts_;
  Json hints_;
  std::string layer_;
  Buffer packed_;
};

}  // namespace ckptlab
