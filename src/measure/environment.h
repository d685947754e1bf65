#pragma once

#include <string>
#include <vector>

#include "measure/run_folder.h"
#include "sys/command.h"

namespace whyslow::measure {

// The program runs with a small fixed environment, and these on top.
struct EnvironmentOptions {
  sys::Environment set;
  std::vector<std::string> pass;  // Names of our own variables to hand on.
  size_t padding = 0;             // Extra bytes, which move the stack, for telling noise from change.
};

// The command as it is measured: with the fixed environment, its program looked up, and `root`,
// unless that is empty, under its alias. Throws if there is no such program or folder.
sys::Command steady_command(sys::Command command, const EnvironmentOptions& options, const sys::Path& root,
                            const RunFolder& folder);

// Absolute and without links, as the kernel reports it. Empty stays empty.
sys::Path real_root(const sys::Path& root);

}  // namespace whyslow::measure
