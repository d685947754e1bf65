#pragma once

#include "results/project.h"

namespace whyslow::commands {

// What would make wall time unsteady here, and how unsteady a short trial is. Counts do not depend on any of it,
// so none is a problem. It only reads.
std::vector<results::Checkup::Check> check_noise();

}  // namespace whyslow::commands
