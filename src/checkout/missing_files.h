#pragma once

#include <optional>
#include <string>
#include "base/error.h"
#include "checkout/work_dir.h"

namespace whyslow::checkout {

// If a failed command, or what it printed, names a file that the user's work tree has and the checkout lacks.
// `cwd` is the command's folder, relative to the project.
std::optional<std::string> remedy_for_missing_file(const WorkDir& work_dir, const std::string& cwd, const Error& error);

}  // namespace whyslow::checkout
