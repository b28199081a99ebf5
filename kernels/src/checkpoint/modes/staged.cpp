// Writes each block to its node's own storage. A thread then copies it to a partner node, and drains it to
// the shared file system through the method.
#include "checkpoint/modes/background.hpp"

namespace ckptlab {
namespace {

class Staged final : public Background {
 public:
  Staged(const ModeParts& parts, const LocalStore& local) : Background(parts), local_(local) {}

  void start(const Step& step, Moments& moments) override {
    local_.write_own(step);
    moments.copied = Stopwatch::now();
    run([this, number = step.number, variable = step.variables.at(0), &moments] {
      const Mapping own(local_.own_file(number));
      local_.copy_to_partner(number, own.bytes(), all());
      store(number, variable.packed_at(own.bytes().data()), moments);
    });
    moments.resumed = Stopwatch::now();
  }

 private:
  const LocalStore& local_;
};

}  // namespace

std::unique_ptr<Mode> make_staged(const ModeParts& parts, const LocalStore& store) {
  return std::make_unique<Staged>(parts, store);
}

}  // namespace ckptlab
