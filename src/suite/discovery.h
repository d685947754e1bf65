#pragma once

#include "run/process_runner.h"
#include "suite/builds.h"
#include "suite/plan.h"

namespace whyslow::suite {

// Replaces each task that awaits cases by those that the filters select, building what it takes to list them.
// A case that only one side has is added or removed. A task whose cases cannot be listed stays, with its failure.
void discover_cases(Plan& plan, Builds& builds, const Request& request, const run::ProcessRunner& processes);

}  // namespace whyslow::suite
