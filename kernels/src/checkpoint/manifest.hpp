// checksums.json: the checksum of every file as stored, and of every block as it was in memory. It is
// written last, by rename, so it is also what makes a checkpoint whole. docs/methods.md gives its format.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "methods/method.hpp"

namespace ckptlab {

inline constexpr const char* manifest_name = "checksums.json";

enum class Hashing : std::uint8_t {
  whole_files,
  // Leaves out the stretch that holds the blocks, where it is known, so that they are not read back.
  around_blocks,
};

// Collective. The files must be durable on this rank. Blocks are described if the step is one tiled array.
// `midway` is as for write_text_durably.
void write_manifest(
    const Path& folder, const std::vector<StoredFile>& files, const Step& step, Hashing hashing,
    MPI_Comm comm, const std::function<void(bool)>& midway = [](bool) {});

// Throws DamagedDataError if it is missing or damaged.
Json read_manifest(const Path& folder);

// Of all but bytes [skipped_start, skipped_end).
std::string file_checksum(const File& file, std::uint64_t skipped_start, std::uint64_t skipped_end);

}  // namespace ckptlab
