// The files behind one ADIOS2 stream, which the library does not list.
#pragma once

#include <vector>

#include "methods/method.hpp"

namespace ckptlab::bp {

// Those that this process has open. Only the library knows which ranks it chose to write.
std::vector<Path> open_files(const Path& stream);
// Those beside the data that exist, without listing a folder of thousands.
std::vector<Path> index_files(const Path& stream);
std::vector<StoredFile> all_files(const Path& stream);

// BP5's reader always leaves a profile in /tmp when this process closes the stream.
void remove_reader_profile(const Path& stream);

// metadata_bytes, and metadata_seconds if the library has profiled this rank, the stream's root.
Json metadata_costs(const Path& stream);

}  // namespace ckptlab::bp
