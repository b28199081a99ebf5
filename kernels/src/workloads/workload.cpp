#include "workloads/workload.hpp"

#include <stdexcept>

#include "workloads/gtc.hpp"
#include "workloads/gysela.hpp"

namespace ckptlab {

Variable Variable::part(const Box& inner) const {
  Variable narrowed = *this;
  narrowed.box = inner;
  narrowed.memory = memory.part(inner.relative_to(box.offset));
  return narrowed;
}

Variable Variable::packed_at(std::byte* base) const {
  Variable moved = *this;
  moved.memory = View::dense(base, memory.item_size, box.extent);
  return moved;
}

std::uint64_t Step::bytes() const {
  std::uint64_t total = 0;
  for (const auto& variable : variables) total += variable.memory.bytes();
  return total;
}

Workload make_workload(const Json& description, MPI_Comm comm) {
  const auto name = description.at("name").get<std::string>();
  Workload streams;
  if (name == "gysela") {
    streams.push_back(std::make_unique<Gysela>(description, comm));
  } else if (name == "gtc" || name == "plain") {
    for (const auto& output : description.at("streams"))
      streams.push_back(std::make_unique<GtcOutput>(output, comm));
  } else {
    throw std::invalid_argument("unknown workload " + name);
  }
  return streams;
}

}  // namespace ckptlab
