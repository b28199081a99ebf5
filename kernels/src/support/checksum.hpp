// XXH3, 64 bits, with the widest vector instructions of the CPU that the rank runs on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "support/view.hpp"

namespace ckptlab {

class Checksum {
 public:
  Checksum();
  void add(ConstBytes bytes);
  [[nodiscard]] std::uint64_t value() const;
  [[nodiscard]] std::string hex() const;

  static std::uint64_t of(ConstBytes bytes);
  static const char* instructions();

 private:
  // Opaque, so that only one file compiles the whole of xxhash.h.
  alignas(64) std::array<std::byte, 640> state_{};
};

}  // namespace ckptlab
