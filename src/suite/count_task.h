#pragma once

#include "suite/benchmark_state.h"

namespace whyslow::suite {

// Counts one benchmark on both sides, again if a change must be told from noise, and judges each gated event of
// each role. Several may run at once.
void count_task(BenchmarkState& run);

}  // namespace whyslow::suite
