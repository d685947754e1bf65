#pragma once

#include "suite/benchmark_state.h"

namespace whyslow::suite {

// Gathers what the verdict still wants once time has changed for no reason that a count shows: wall-clock samples, to
// name the function, and seldom a simulation, to tell other data from other addresses. Nobody asked for these, so what
// goes wrong with them is a warning. It comes last, and needs the machine to itself.
void explain_time(BenchmarkState& run);

}  // namespace whyslow::suite
