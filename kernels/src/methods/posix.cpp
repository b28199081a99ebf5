// GTC's original way: plain binary files, new ones for each output step and each writing rank. Only
// diagnostics are appended to one file.
#include <fcntl.h>

#include <optional>

#include "methods/parts/new_files.hpp"
#include "support/mpi.hpp"

namespace ckptlab {
namespace {

class Posix final : public Method {
 public:
  explicit Posix(const Json& /*settings*/) {}

  void open(const Path& folder) override {
    folder_ = folder;
    files_.clear();
  }

  void write(const Step& step) override {
    if (step.bytes() == 0) return;
    if (!file_) {
      files_.push_back({.path = folder_ / file_name(step), .owned = true});
      file_.emplace(files_.back().path, O_WRONLY | O_CREAT | O_EXCL);
    }
    transfer(step, [&](std::uint64_t offset, Bytes bytes) { file_->write_at(offset, bytes); });
  }

  void read(const Path& folder, const Step& step) override {
    if (step.bytes() == 0) return;
    if (!file_) file_.emplace(folder / file_name(step), O_RDONLY);
    transfer(step, [&](std::uint64_t offset, Bytes bytes) { file_->read_at(offset, bytes); });
  }

  void close() override {
    if (file_) file_->close();
    file_.reset();
  }

  [[nodiscard]] std::vector<StoredFile> files() const override { return files_; }
  Json take_effective_settings() override { return Json::object(); }

 private:
  static std::string file_name(const Step& step) {
    const auto of_step = step.file_per_step ? "_step" + zero_padded(step.index) : "";
    const auto of_rank = step.file_per_rank ? "_rank" + zero_padded(mpi::rank(step.comm)) : "";
    return step.stream + of_step + of_rank + ".out";
  }

  template <typename Move>
  void transfer(const Step& step, Move move) {
    auto offset = step.file_per_step ? 0 : step.index * step.bytes();
    for (const auto& variable : step.variables) {
      move(offset, Bytes(variable.memory.base, variable.memory.bytes()));
      offset += variable.memory.bytes();
    }
    if (step.file_per_step) close();
  }

  Path folder_;
  std::vector<StoredFile> files_;
  std::optional<File> file_;
};

const bool posix_registered = register_method<Posix>("posix");

}  // namespace
}  // namespace ckptlab
