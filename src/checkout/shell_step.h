#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "sys/command.h"
#include "sys/interrupt.h"

namespace whyslow::checkout {

// A command from the configuration that is run but not measured, in the user's own environment.
struct ShellStep {
  std::string what;  // "build", "setup".
  std::string command;
  sys::Path cwd;
  sys::Environment env;
  sys::Path log;
  std::optional<sys::Seconds> timeout;
  std::string key;  // Of whyslow.toml, if that is not `what`.
  ErrorCode failure = ErrorCode::kNotMeasured;
};

// A failure is a measurement error that quotes the end of the log.
void run_step(const ShellStep& step);
// Returns its standard output, which is then not in the log.
std::string output_of_step(const ShellStep& step);

// What every step inherits.
sys::Environment step_environment();

}  // namespace whyslow::checkout
