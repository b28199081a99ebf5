// Tells whether the file system is busy now.
#pragma once

#include <memory>

#include "support/file.hpp"
#include "support/json.hpp"

namespace ckptlab {

class LoadSensor {
 public:
  virtual ~LoadSensor() = default;
  virtual bool is_busy() = 0;
};

// Times a small flushed write in the folder. It takes the quickest that it has seen for quiet.
std::unique_ptr<LoadSensor> make_probe(const Path& folder);
// Runs a shell command, which exits with 0 for quiet and 1 for busy.
std::unique_ptr<LoadSensor> make_command_sensor(std::string command);

}  // namespace ckptlab
