// The base of methods that give each variable files of its own, and have closed them when write returns.
#pragma once

#include <string>
#include <utility>

#include "methods/method.hpp"

namespace ckptlab {

class NewFiles : public Method {
 public:
  void open(const Path& folder) override;
  void write(const Step& step) override;
  void close() override {}
  [[nodiscard]] std::vector<StoredFile> files() const override { return files_; }
  void read(const Path& folder, const Step& step) override;
  Json take_effective_settings() override { return std::exchange(effective_, Json::object()); }

 protected:
  virtual void write_variable(const Variable& variable, std::uint64_t step, const Path& folder) = 0;
  virtual void read_variable(const Variable& variable, const Path& folder) = 0;

  void note_file(StoredFile file) { files_.push_back(std::move(file)); }
  void note_effective(const Json& settings) { effective_.update(settings); }

 private:
  Path folder_;
  std::vector<StoredFile> files_;
  Json effective_ = Json::object();
};

// "f_mu0003", and "f_mu0003_theta0001" for a file that holds a part of that array.
std::string file_stem(const Variable& variable);
std::string file_stem(const Variable& variable, const std::string& part, std::uint64_t number);
std::string zero_padded(std::uint64_t number);

// The setting files_per_mu: a number, or "ranks" for one each.
std::uint64_t files_per_group(const Json& setting, const Variable& variable);

hid_t hdf5_type(Type type);

}  // namespace ckptlab
