#pragma once

#include "results/project.h"

namespace whyslow::commands {

// Looks at this machine and makes a trial count. It changes no setting.
results::Checkup check_machine();

}  // namespace whyslow::commands
