// Compiled once for each instruction set. It must include no C++ header: the linker could pick
// this file's copy of an inline function for use on CPUs that lack the instructions.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ckptlab {

// NOLINTNEXTLINE(misc-use-internal-linkage): checksum.cpp declares it.
void CKPTLAB_VARIANT(void* state, const void* data, size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), data, size);
}

}  // namespace ckptlab
