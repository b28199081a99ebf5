#include "support/checksum.hpp"

#include <iomanip>
#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace ckptlab {

void xxh3_update_avx2(void* state, const void* data, std::size_t size);
void xxh3_update_avx512f(void* state, const void* data, std::size_t size);

namespace {

void xxh3_update_baseline(void* state, const void* data, std::size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), data, size);
}

struct Variant {
  const char* name;
  void (*update)(void*, const void*, std::size_t);
};

// Chosen at run time, because login and compute nodes often have different CPUs.
Variant widest_variant() {
#ifdef CKPTLAB_X86_VARIANTS
  if (__builtin_cpu_supports("avx512f")) return {.name = "avx512", .update = xxh3_update_avx512f};
  if (__builtin_cpu_supports("avx2")) return {.name = "avx2", .update = xxh3_update_avx2};
#endif
  return {.name = "baseline", .update = xxh3_update_baseline};
}

}  // namespace

Checksum::Checksum() {
  static_assert(sizeof(XXH3_state_t) <= sizeof(state_));
  XXH3_64bits_reset(reinterpret_cast<XXH3_state_t*>(state_.data()));
}

void Checksum::add(ConstBytes bytes) {
  static const auto update = widest_variant().update;
  update(state_.data(), bytes.data(), bytes.size());
}

std::uint64_t Checksum::value() const {
  return XXH3_64bits_digest(reinterpret_cast<const XXH3_state_t*>(state_.data()));
}

std::string Checksum::hex() const {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(16) << value();
  return text.str();
}

std::uint64_t Checksum::of(ConstBytes bytes) {
  Checksum checksum;
  checksum.add(bytes);
  return checksum.value();
}

const char* Checksum::instructions() {
  return widest_variant().name;
}

}  // namespace ckptlab
