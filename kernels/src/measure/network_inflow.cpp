#include "measure/network_inflow.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <ranges>
#include <set>
#include <vector>

#include "support/host_facts.hpp"

namespace ckptlab {
namespace {

// InfiniBand counts in words of this many bytes.
constexpr std::int64_t infiniband_word_size = 4;
// Below these, metadata and background traffic could pass for the payload.
constexpr std::uint64_t min_payload_bytes = 1U << 20U;
constexpr std::uint64_t min_bytes_per_file = 64U << 10U;
// Less inflow may be a cache or a network that has no counters. More may be another job's traffic.
constexpr double min_inflow_ratio = 0.9;
constexpr double max_inflow_ratio = 2;

std::vector<Path> list_entries(const Path& directory) {
  std::error_code missing;
  return std::filesystem::directory_iterator(directory, missing) | std::ranges::to<std::vector<Path>>();
}

std::int64_t read_counter(const Path& path) {
  std::int64_t value = 0;
  std::ifstream(path) >> value;
  return value;
}

}  // namespace

InterfaceBalances read_interface_balances(const Path& device_classes) {
  InterfaceBalances balances;
  for (const auto& interface : list_entries(device_classes / "net")) {
    balances[interface.filename()] =
        read_counter(interface / "statistics/rx_bytes") - read_counter(interface / "statistics/tx_bytes");
  }
  for (const auto& device : list_entries(device_classes / "infiniband")) {
    for (const auto& port : list_entries(device / "ports")) {
      balances["infiniband"] += infiniband_word_size * (read_counter(port / "counters/port_rcv_data") -
                                                        read_counter(port / "counters/port_xmit_data"));
    }
  }
  return balances;
}

std::optional<double> infer_cached_fraction(std::uint64_t inflow_bytes, std::uint64_t payload_bytes,
                                            std::uint64_t file_count) {
  if (payload_bytes < std::max(min_payload_bytes, file_count * min_bytes_per_file)) return std::nullopt;
  const double ratio = static_cast<double>(inflow_bytes) / static_cast<double>(payload_bytes);
  if (ratio < min_inflow_ratio || ratio > max_inflow_ratio) return std::nullopt;
  // Headers and acknowledgements blur anything finer than a percent.
  return std::max(0.0, std::round(100 * (1 - ratio)) / 100);
}

NetworkInflow::NetworkInflow(const Nodes& nodes) : nodes_(nodes) {
  if (nodes.is_leader()) initial_ = read_interface_balances();
}

std::uint64_t NetworkInflow::count_bytes() const {
  Json report;
  if (nodes_.is_leader()) {
    auto balances = read_interface_balances();
    for (const auto& [name, balance] : initial_) balances[name] -= balance;
    report = {{"host", get_host_name()}, {"balances", balances}};
  }
  InterfaceBalances totals;
  // Emulated nodes can share a host, and its counters.
  std::set<Json> hosts;
  for (const auto& node : mpi::gather(report, nodes_.all())) {
    if (node.is_null() || !hosts.insert(node.at("host")).second) continue;
    for (const auto& [name, balance] : node.at("balances").items())
      totals[name] += balance.get<std::int64_t>();
  }
  return std::ranges::fold_left(totals | std::views::values, std::int64_t{0}, std::ranges::max);
}

}  // namespace ckptlab
