#include "support/mpi.hpp"

#include <chrono>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <thread>

namespace ckptlab::mpi {
namespace {

int as_int(std::uint64_t count) {
  if (count > static_cast<std::uint64_t>(std::numeric_limits<int>::max())) {
    throw std::length_error("a message exceeds MPI's 32-bit count");
  }
  return static_cast<int>(count);
}

// Signed, as MPICH 4.0 takes it anyway, so that a value too large for it shows under every MPI.
std::uint64_t reduce(std::uint64_t value, MPI_Op operation, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, operation, comm);
  return value;
}

template <typename Sequence>
void broadcast_sequence(Sequence& items, MPI_Datatype type, MPI_Comm comm) {
  std::uint64_t count = items.size();
  MPI_Bcast(&count, 1, MPI_UINT64_T, 0, comm);
  items.resize(count);
  MPI_Bcast(items.data(), as_int(count), type, 0, comm);
}

template <typename Sequence>
Sequence scatter_sequences(const std::vector<Sequence>& sequences, MPI_Datatype type, MPI_Comm comm) {
  Sequence joined;
  std::vector<int> counts;
  std::vector<int> starts;
  for (const auto& sequence : sequences) {
    starts.push_back(as_int(joined.size()));
    joined.insert(joined.end(), sequence.begin(), sequence.end());
    counts.push_back(as_int(joined.size()) - starts.back());
  }
  int count = 0;
  MPI_Scatter(counts.data(), 1, MPI_INT, &count, 1, MPI_INT, 0, comm);
  Sequence mine(count, 0);
  MPI_Scatterv(joined.data(), counts.data(), starts.data(), type, mine.data(), count, type, 0, comm);
  return mine;
}

}  // namespace

Comm Comm::split(MPI_Comm parent, std::uint64_t colour, std::uint64_t key) {
  Comm part;
  MPI_Comm_split(parent, as_int(colour), as_int(key), &part.comm_);
  return part;
}

Comm Comm::node(MPI_Comm parent) {
  Comm part;
  MPI_Comm_split_type(parent, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part.comm_);
  return part;
}

Comm::~Comm() {
  if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
}

Meeting::Meeting(MPI_Comm comm) {
  MPI_Ibarrier(comm, &request_);
}

bool Meeting::is_complete() {
  int complete = 0;
  MPI_Test(&request_, &complete, MPI_STATUS_IGNORE);
  return complete != 0;
}

void Meeting::wait() {
  while (!is_complete()) std::this_thread::sleep_for(std::chrono::milliseconds(4));
}

std::uint64_t rank(MPI_Comm comm) {
  int number = 0;
  MPI_Comm_rank(comm, &number);
  return static_cast<std::uint64_t>(number);
}

std::uint64_t size(MPI_Comm comm) {
  int count = 0;
  MPI_Comm_size(comm, &count);
  return static_cast<std::uint64_t>(count);
}

std::uint64_t sum(std::uint64_t value, MPI_Comm comm) {
  return reduce(value, MPI_SUM, comm);
}

std::uint64_t max(std::uint64_t value, MPI_Comm comm) {
  return reduce(value, MPI_MAX, comm);
}

std::uint64_t min(std::uint64_t value, MPI_Comm comm) {
  return reduce(value, MPI_MIN, comm);
}

bool has_full_thread_support() {
  int level = 0;
  MPI_Query_thread(&level);
  return level == MPI_THREAD_MULTIPLE;
}

Bytes exchange(ConstBytes sent, std::uint64_t to, Bytes room, std::uint64_t from, MPI_Comm comm) {
  MPI_Status status;
  MPI_Sendrecv(sent.data(), as_int(sent.size()), MPI_BYTE, as_int(to), 0, room.data(), as_int(room.size()),
               MPI_BYTE, as_int(from), 0, comm, &status);
  int received = 0;
  MPI_Get_count(&status, MPI_BYTE, &received);
  return room.first(received);
}

void broadcast(std::string& text, MPI_Comm comm) {
  broadcast_sequence(text, MPI_CHAR, comm);
}

void broadcast(std::vector<std::uint64_t>& numbers, MPI_Comm comm) {
  broadcast_sequence(numbers, MPI_UINT64_T, comm);
}

std::vector<std::uint64_t> gather(const std::vector<std::uint64_t>& numbers, MPI_Comm comm) {
  std::vector<std::uint64_t> all(is_root(comm) ? numbers.size() * size(comm) : 0);
  const int count = as_int(numbers.size());
  MPI_Gather(numbers.data(), count, MPI_UINT64_T, all.data(), count, MPI_UINT64_T, 0, comm);
  return all;
}

Json scatter(const std::vector<Json>& values, MPI_Comm comm) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const auto& value : values) texts.push_back(value.dump());
  return Json::parse(scatter_sequences(texts, MPI_CHAR, comm));
}

std::vector<std::uint64_t> scatter(const std::vector<std::vector<std::uint64_t>>& numbers, MPI_Comm comm) {
  return scatter_sequences(numbers, MPI_UINT64_T, comm);
}

std::vector<Json> gather(const Json& value, MPI_Comm comm) {
  const auto text = value.dump();
  std::vector<int> counts;
  std::vector<int> starts;
  std::uint64_t total = 0;
  for (const auto length : gather(std::vector<std::uint64_t>{text.size()}, comm)) {
    starts.push_back(as_int(total));
    counts.push_back(as_int(length));
    total += length;
  }
  std::string joined(total, ' ');
  MPI_Gatherv(text.data(), as_int(text.size()), MPI_CHAR, joined.data(), counts.data(), starts.data(),
              MPI_CHAR, 0, comm);
  std::vector<Json> values;
  values.reserve(counts.size());
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    values.push_back(Json::parse(std::string_view(joined).substr(starts[rank], counts[rank])));
  }
  return values;
}

}  // namespace ckptlab::mpi
