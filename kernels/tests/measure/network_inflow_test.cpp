#include "measure/network_inflow.hpp"

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <format>
#include <fstream>

namespace ckptlab {

TEST_CASE("balances come from network interfaces in bytes and from InfiniBand ports in words") {
  const auto root = std::filesystem::temp_directory_path() / std::format("ckptlab-classes-{}", getpid());
  const auto write_counter = [&](const Path& name, int value) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << value << '\n';
  };
  write_counter("net/eth0/statistics/rx_bytes", 100);
  write_counter("net/eth0/statistics/tx_bytes", 130);
  for (const Path device : {"infiniband/mlx5_0", "infiniband/mlx5_1"}) {
    write_counter(device / "ports/1/counters/port_rcv_data", 50);
    write_counter(device / "ports/1/counters/port_xmit_data", 10);
  }
  CHECK(read_interface_balances(root) == InterfaceBalances{{"eth0", -30}, {"infiniband", 320}});
  std::filesystem::remove_all(root);
}

TEST_CASE("a read is cold only if about its payload came from outside the job") {
  constexpr std::uint64_t payload = 64U << 20U;
  CHECK(infer_cached_fraction(payload + 1000, payload, 2) == 0.0);
  CHECK_FALSE(infer_cached_fraction(66, payload, 2));
  CHECK_FALSE(infer_cached_fraction(payload / 2, payload, 2));
  CHECK_FALSE(infer_cached_fraction(payload * 3, payload, 2));
  CHECK_FALSE(infer_cached_fraction(payload, payload, 16384));
}

}  // namespace ckptlab
