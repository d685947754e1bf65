#pragma once

#include "suite/benchmark_state.h"

namespace whyslow::suite {

// The roles that ask for samples, whose verdicts share the risk of a false alarm with those of the timed ones.
size_t sampled_comparisons(const Task& task);

// Samples the roles that ask for it, with perf. It comes after the other measures, and needs the machine to itself.
void sample_task(BenchmarkState& run);

}  // namespace whyslow::suite
