#include "load/neighbour.hpp"

#include <chrono>
#include <limits>
#include <stdexcept>
#include <thread>

#include "support/file.hpp"

namespace ckptlab {
namespace {

// The largest that mpi::min takes.
constexpr Moment never = std::numeric_limits<std::int64_t>::max();

}  // namespace

Neighbour::Neighbour(const Json& job, const Nodes& world)
    : world_(world),
      present_(job.contains("sides")),
      sides_(job.value("sides", Json()), world),
      side_(mpi::Comm::split(world.all(), sides_.checkpoints() ? 0 : 1, mpi::rank(world.all()))) {}

void Neighbour::serve() {
  for (take_order({}); !load_.is_null(); take_order({})) {
    begin();
    mpi::Meeting at_work(world_.all());
    mpi::Meeting told_to_stop(world_.all());
    if (activity_) stretches_ = run_load(*activity_, load_, [&] { return told_to_stop.is_complete(); });
    at_work.wait();
    told_to_stop.wait();
    account({});
  }
}

void Neighbour::prepare(const Json& load) {
  if (present_) take_order(load);
}

void Neighbour::start() {
  if (!present_) return;
  begin();
  // The load's ranks join this as they set to work, however long they waited for a core.
  mpi::Meeting(world_.all()).wait();
  wait_a_margin();
}

Json Neighbour::stop(const std::vector<Window>& windows) {
  if (!present_) return {};
  wait_a_margin();
  mpi::Meeting(world_.all()).wait();
  return account(windows);
}

void Neighbour::dismiss() {
  if (present_) take_order({});
}

void Neighbour::take_order(const Json& load) {
  mpi::Meeting(world_.all()).wait();
  auto text = load.dump();
  mpi::broadcast(text, world_.all());
  load_ = Json::parse(text);
  if (load_.is_null()) return;

  const bool is_member = sides_.is_in(load_);
  if (mpi::sum(is_member ? 1 : 0, world_.all()) != load_.at("ranks"))
    throw std::runtime_error("the launcher left the load without nodes of its own");
  // No path is used twice: other GlusterFS clients would still resolve it to the deleted file.
  const auto folder = load_.at("folder").get<Path>() / std::to_string(++load_count_);
  load_["folder"] = folder;
  if (mpi::is_root(world_.all())) {
    std::filesystem::create_directories(folder);
    require_space(folder, load_.at("disk_bytes"));
  }
  members_ = std::make_unique<mpi::Comm>(mpi::Comm::split(world_.all(), is_member ? 1 : 0, 0));
  if (is_member && load_.at("operation") != "idle") activity_ = make_activity(load_, *members_);
  mpi::Meeting(world_.all()).wait();
}

// Nodes leave a barrier at slightly different times, so the load must reach past both ends of a window.
void Neighbour::wait_a_margin() const {
  std::this_thread::sleep_for(std::chrono::duration<double>(load_.at("margin_seconds").get<double>()));
}

void Neighbour::begin() {
  mpi::Meeting(world_.all()).wait();
  origin_ = Stopwatch(world_).common_start();
}

Json Neighbour::account(const std::vector<Window>& windows) {
  const bool is_direct = activity_ && activity_->is_direct();
  activity_.reset();
  mpi::Meeting(world_.all()).wait();
  const auto all = world_.all();
  const auto direct_ranks = mpi::sum(is_direct ? 1 : 0, all);
  const auto ranks = std::max(1.0, load_.at("ranks").get<double>());
  auto accounts = Json::array();
  const auto count = mpi::max(windows.size(), all);
  for (std::size_t index = 0; index < count; ++index) {
    const auto begin = mpi::min(checkpoints() ? windows[index].begin - origin_ : never, all);
    const auto end = mpi::max(checkpoints() ? windows[index].end - origin_ : 0, all);
    const auto share = share_within(stretches_, {.begin = origin_ + begin, .end = origin_ + end});
    const auto seconds = as_seconds(end - begin);
    accounts.push_back({{"seconds", seconds},
                        {"amount", mpi::sum(share.amount, all)},
                        {"overlap", as_seconds(mpi::sum(share.active, all)) / ranks / seconds},
                        {"io", direct_ranks > 0 ? "direct" : "buffered"}});
  }
  stretches_.clear();
  if (mpi::is_root(all)) std::filesystem::remove_all(load_.at("folder").get<Path>());
  return accounts;
}

}  // namespace ckptlab
