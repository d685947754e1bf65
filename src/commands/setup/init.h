#pragma once

#include "results/project.h"
#include "sys/files.h"

namespace whyslow::commands {

enum class IfPresent { kRefuse, kReplace };

// Writes whyslow.toml in the folder, for the build system that it finds there. An existing file is an
// error, unless it may be replaced.
results::StartingConfig write_starting_config(const sys::Path& folder, IfPresent if_present);

}  // namespace whyslow::commands
