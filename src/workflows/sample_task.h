#pragma once

#include "workflows/task_run.h"

namespace whyslow::workflows {

// The roles that ask for samples, whose verdicts share the risk of a false alarm with those of the timed ones.
size_t sampled_comparisons(const Task& task);

// Samples the roles that ask for it, with perf. It comes after the other measures, and needs the machine to itself.
void sample_task(TaskRun& run);

}  // namespace whyslow::workflows
