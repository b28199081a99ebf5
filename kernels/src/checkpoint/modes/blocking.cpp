// The computation stands still until the checkpoint is on stable storage.
#include "checkpoint/mode.hpp"

namespace ckptlab {
namespace {

class Blocking final : public Mode {
 public:
  explicit Blocking(const ModeParts& parts) : sets_(parts.sets), nodes_(parts.nodes) {}

  void start(const Step& step, Moments& moments) override {
    sets_.store(step, nodes_, moments);
    moments.resumed = moments.durable;
  }

  void wait() override {}

 private:
  Sets& sets_;
  const Nodes& nodes_;
};

}  // namespace

std::unique_ptr<Mode> make_blocking(const ModeParts& parts) {
  return std::make_unique<Blocking>(parts);
}

}  // namespace ckptlab
