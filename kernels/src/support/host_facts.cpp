#include "support/host_facts.hpp"

#include <hdf5.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <set>
#include <string>

#include "support/checksum.hpp"

namespace ckptlab {
namespace {

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  // The rest tells who built the library and with which options.
  std::string version(text.data());
  version = version.substr(0, version.find_first_of(",\n"));
  std::ranges::replace(version, '\t', ' ');
  const auto both_blank = [](char left, char right) { return left == ' ' && right == ' '; };
  version.erase(std::unique(version.begin(), version.end(), both_blank), version.end());
  return version;
}

std::string hdf5_version() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(release);
}

std::string cpu_model() {
  std::ifstream cpus("/proc/cpuinfo");
  for (std::string line; std::getline(cpus, line);) {
    if (line.starts_with("model name")) return line.substr(std::min(line.find(':') + 2, line.size()));
  }
  return "unknown";
}

std::set<int> usable_cpus() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof(mask), &mask);
  std::set<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.insert(cpu);
  }
  return cpus;
}

struct Host {
  std::uint64_t ranks = 0;
  std::set<int> cpus;
  Json description;
};

}  // namespace

std::string get_host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

Json software_facts() {
  return {{"compiler", CKPTLAB_COMPILER}, {"mpi", mpi_version()}, {"hdf5", hdf5_version()}};
}

Json host_facts(const Nodes& nodes) {
  utsname system{};
  uname(&system);
  Json mine = {{"name", get_host_name()}, {"cpus", usable_cpus()}};
  if (nodes.is_leader()) {
    mine["description"] = {
        {"linux", system.release}, {"cpu", cpu_model()}, {"checksum_instructions", Checksum::instructions()}};
  }

  std::map<std::string, Host> hosts;
  Json host_of_rank = Json::array();
  std::uint64_t node_count = 0;
  for (const auto& rank : mpi::gather(mine, nodes.all())) {
    auto& host = hosts[rank.at("name").get<std::string>()];
    host_of_rank.push_back(rank.at("name"));
    host.ranks += 1;
    host.cpus.merge(rank.at("cpus").get<std::set<int>>());
    if (rank.contains("description")) {
      host.description = rank.at("description");
      node_count += 1;
    }
  }

  Json described = Json::object();
  bool oversubscribed = false;
  for (const auto& [name, host] : hosts) {
    described[name] = host.description;
    described[name].update({{"ranks", host.ranks}, {"cpus", host.cpus.size()}});
    oversubscribed = oversubscribed || host.ranks > host.cpus.size();
  }
  return {{"hosts", described},
          {"host_of_rank", host_of_rank},
          {"nodes", node_count},
          {"oversubscribed", oversubscribed},
          {"emulated", node_count > hosts.size()}};
}

}  // namespace ckptlab
