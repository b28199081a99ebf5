#include "support/memory_use.hpp"

#include <fstream>
#include <stdexcept>
#include <string>

namespace ckptlab {
namespace {

std::uint64_t read_size_field(const std::string& path, const std::string& key) {
  std::ifstream status(path);
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) * 1024;
  }
  throw std::runtime_error(path + " has no " + key);
}

}  // namespace

std::uint64_t resident_bytes() {
  return read_size_field("/proc/self/status", "VmRSS:");
}

std::uint64_t peak_resident_bytes() {
  return read_size_field("/proc/self/status", "VmHWM:");
}

std::uint64_t get_available_memory() {
  return read_size_field("/proc/meminfo", "MemAvailable:");
}

void reset_peak_resident_bytes() {
  std::ofstream("/proc/self/clear_refs") << "5";
}

}  // namespace ckptlab
