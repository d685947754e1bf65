#pragma once

#include "results/project.h"
#include "suite/request.h"

namespace whyslow::commands {

// The benchmarks that this request would measure. If some have cases, it builds the working tree to find them.
results::Listing list_benchmarks(const suite::Request& request);

}  // namespace whyslow::commands
