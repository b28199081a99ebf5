#pragma once

#include <nlohmann/json.hpp>

namespace ckptlab {

using Json = nlohmann::json;

}  // namespace ckptlab
