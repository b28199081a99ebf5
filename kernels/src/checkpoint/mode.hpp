// The third seam: when a method runs, and what the computation waits for.
#pragma once

#include <memory>
#include <string>

#include "checkpoint/local_store.hpp"
#include "checkpoint/sets.hpp"

namespace ckptlab {

// All calls are collective.
class Mode {
 public:
  virtual ~Mode() = default;

  // Returns when the computation may go on and change the step's memory. `moments` is complete after wait().
  virtual void start(const Step& step, Moments& moments) = 0;
  // Returns when the checkpoint is current on the shared file system. It must come before the next start().
  virtual void wait() = 0;
};

struct ModeParts {
  Sets& sets;
  const Method& method;
  // Every step's variable is like this one.
  const Variable& variable;
  const Nodes& nodes;
};

// These two throw Unavailable if the MPI lacks full thread support.
std::unique_ptr<Mode> make_async(const ModeParts& parts);
std::unique_ptr<Mode> make_staged(const ModeParts& parts, const LocalStore& store);

std::unique_ptr<Mode> make_blocking(const ModeParts& parts);

}  // namespace ckptlab
