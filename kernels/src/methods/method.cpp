#include "methods/method.hpp"

#include <map>

namespace ckptlab {
namespace {

std::map<std::string, MethodFactory>& factories() {
  static std::map<std::string, MethodFactory> by_name;
  return by_name;
}

}  // namespace

std::vector<Path> Method::files_to_flush() const {
  std::vector<Path> paths;
  for (const auto& file : files()) paths.push_back(file.path);
  return paths;
}

bool add_method(const char* name, MethodFactory factory) noexcept {
  return factories().emplace(name, factory).second;
}

std::unique_ptr<Method> make_method(const std::string& name, const Json& settings) {
  const auto found = factories().find(name);
  if (found == factories().end()) throw Unavailable("this kernel has no method " + name);
  return found->second(settings);
}

std::vector<std::string> method_names() {
  std::vector<std::string> names;
  for (const auto& [name, factory] : factories()) names.push_back(name);
  return names;
}

}  // namespace ckptlab
