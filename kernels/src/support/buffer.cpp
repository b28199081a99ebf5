#include "support/buffer.hpp"

#include <sys/mman.h>

#include <cstring>
#include <stdexcept>
#include <string>

namespace ckptlab {
namespace {

constexpr std::uint64_t huge_page = 2U << 20U;

void* allocate(std::uint64_t size, Pages pages) {
  if (pages == Pages::ordinary) return std::malloc(size);
  const auto whole_pages = round_up(size, huge_page);
  void* memory = std::aligned_alloc(huge_page, whole_pages);
  // Advice only: without transparent huge pages the buffer is still aligned and usable.
  if (memory != nullptr) madvise(memory, whole_pages, MADV_HUGEPAGE);
  return memory;
}

}  // namespace

Buffer::Buffer(std::uint64_t size, Pages pages)
    : memory_(static_cast<std::byte*>(allocate(size, pages))), size_(size) {
  if (!memory_) throw std::runtime_error("out of memory allocating " + std::to_string(size) + " bytes");
  // Not zero: the compiler would turn malloc and memset into calloc, which touches nothing.
  std::memset(data(), 0xff, size);
}

}  // namespace ckptlab
