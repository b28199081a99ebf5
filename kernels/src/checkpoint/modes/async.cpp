// Copies the field, and writes the copy from a thread.
#include "checkpoint/modes/background.hpp"
#include "support/buffer.hpp"

namespace ckptlab {
namespace {

class Async final : public Background {
 public:
  explicit Async(const ModeParts& parts)
      : Background(parts),
        packs_(parts.method.prefers_packed_memory()),
        copy_(packs_ ? parts.variable.memory.bytes() : parts.variable.memory.with_surroundings().bytes(),
              Pages::huge) {}

  void start(const Step& step, Moments& moments) override {
    auto variable = step.variables.at(0);
    if (packs_) {
      variable.memory.pack_streaming(copy_.bytes());
      variable = variable.packed_at(copy_.data());
    } else {
      variable.memory.with_surroundings().pack_streaming(copy_.bytes());
      variable.memory.base = copy_.data();
    }
    moments.copied = Stopwatch::now();
    run([this, number = step.number, variable, &moments] { store(number, variable, moments); });
    moments.resumed = Stopwatch::now();
  }

 private:
  bool packs_;
  Buffer copy_;
};

}  // namespace

std::unique_ptr<Mode> make_async(const ModeParts& parts) {
  return std::make_unique<Async>(parts);
}

}  // namespace ckptlab
