#pragma once

#include "results/results.h"

namespace whyslow::verdict {

enum class Gate { kPassed, kRegressed, kNotMeasured };

// Only a regression can be accepted: what was not measured, or could not be judged, never passes.
Gate gate_of(const results::Results& results, results::Acceptance acceptance);

}  // namespace whyslow::verdict
