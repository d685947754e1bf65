#pragma once

#include "suite/benchmark_state.h"

namespace whyslow::suite {

// How many intervals timing it will judge, at most.
size_t timed_comparisons(const Task& task);

// Times one benchmark's two sides in pairs, until the answer is clear or its budget is spent. Time that was asked for
// is measured as finely as the budget allows; time that only supports the counts, just well enough to see whether it
// disagrees with them. Nothing else of ours may run meanwhile.
void time_task(BenchmarkState& run);

}  // namespace whyslow::suite
