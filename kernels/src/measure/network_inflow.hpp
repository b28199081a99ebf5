// Counts the bytes that reach the job's nodes from outside the job, as evidence that a read was cold.
// What the nodes send each other through MPI is received and sent in equal amounts, so it cancels in the sum
// over all nodes of received minus sent.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "support/file.hpp"
#include "support/nodes.hpp"

namespace ckptlab {

// Bytes received minus bytes sent, by interface.
using InterfaceBalances = std::map<std::string, std::int64_t>;

// Of this node's network interfaces and InfiniBand ports.
InterfaceBalances read_interface_balances(const Path& device_classes = "/sys/class");

// The fraction of a read that the clients' caches served, or empty if `inflow_bytes` proves nothing.
std::optional<double> infer_cached_fraction(std::uint64_t inflow_bytes, std::uint64_t payload_bytes,
                                            std::uint64_t file_count);

class NetworkInflow {
 public:
  // Starts counting.
  explicit NetworkInflow(const Nodes& nodes);

  // Collective; the result is on the root. It takes the busiest interface alone, because a bond, a VLAN and
  // IP over InfiniBand count the same bytes as the device under them.
  [[nodiscard]] std::uint64_t count_bytes() const;

 private:
  const Nodes& nodes_;
  InterfaceBalances initial_;
};

}  // namespace ckptlab
