// The plain checkpoint of interference studies: each rank's block as it is in memory, in the load's own
// POSIX pattern.
#include <fcntl.h>

#include <utility>

#include "load/pattern.hpp"
#include "methods/method.hpp"

namespace ckptlab {
namespace {

class Plain final : public Method {
 public:
  explicit Plain(Json settings) : settings_(std::move(settings)) {}

  void open(const Path& folder) override { folder_ = folder; }

  void write(const Step& step) override {
    const auto& memory = step.variables.at(0).memory;
    const Pattern pattern(settings_, memory.bytes(), step.comm);
    stored_ = {.path = pattern.file_in(folder_, step.stream), .owned = pattern.owns_file()};
    auto file = pattern.create(stored_.path);
    for (std::uint64_t turn = 0; turn < pattern.size(); ++turn) {
      const auto transfer = pattern[turn];
      file.write_at(transfer.in_file, {memory.base + transfer.in_block, transfer.bytes});
    }
    file.close();
  }

  void read(const Path& folder, const Step& step) override {
    const auto& memory = step.variables.at(0).memory;
    const Pattern pattern(settings_, memory.bytes(), step.comm);
    const File file(pattern.file_in(folder, step.stream), O_RDONLY);
    for (std::uint64_t turn = 0; turn < pattern.size(); ++turn) {
      const auto transfer = pattern[turn];
      file.read_at(transfer.in_file, {memory.base + transfer.in_block, transfer.bytes});
    }
  }

  void close() override {}
  [[nodiscard]] std::vector<StoredFile> files() const override { return {stored_}; }
  Json take_effective_settings() override { return Json::object(); }

 private:
  Json settings_;
  Path folder_;
  StoredFile stored_;
};

const bool plain_registered = register_method<Plain>("plain");

}  // namespace
}  // namespace ckptlab
