// Owned memory, ordinary or on huge pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "support/view.hpp"

namespace ckptlab {

enum class Pages : std::uint8_t { ordinary, huge };

class Buffer {
 public:
  Buffer() = default;
  // Every page is touched here, so that no later timing pays for the first fault.
  Buffer(std::uint64_t size, Pages pages);

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] Bytes bytes() const { return {data(), size_}; }

 private:
  struct Free {
    void operator()(std::byte* memory) const { std::free(memory); }
  };
  std::unique_ptr<std::byte, Free> memory_;
  std::uint64_t size_ = 0;
};

}  // namespace ckptlab
