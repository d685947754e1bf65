#pragma once

#include <map>
#include <span>
#include <vector>

#include "base/warning.h"
#include "checkout/work_dir.h"
#include "measure/sample/perf_record.h"
#include "measure/time/stopwatch.h"
#include "run/role_command.h"

namespace whyslow::run {

// One role in one native run.
struct SampledRun {
  formats::OwnRecording recording;
  measure::TimedRun timed_run;
  std::string event;  // As the profile names it.
  // A harness fills the time that it is given, so its runs compare only by the iteration.
  double iterations = 1;
  std::optional<double> iteration_time;  // By its own clock, which leaves set-up out.
  int64_t total_in_case = 0;             // Of the event, below the function that runs the case.

  int64_t samples() const;
  double total() const;  // Of the event, with the samples that perf lost.
  bool is_of_time() const { return event == formats::kOwnClock; }
  double cpu_time() const { return timed_run.user_nanoseconds + timed_run.system_nanoseconds; }
};

// In the same fixed environment as a count.
SampledRun sample_launch(const RoleCommand& launch, const sys::Path& root);

// One run of a benchmark, by role, for the roles that have the measure. A harness's case runs for `sample_time`.
std::map<std::string, SampledRun> sample_benchmark(const config::Benchmark& benchmark,
                                                   const checkout::WorkDir& work_dir, Warnings& warnings);

// The runs as one profile that says what it lacks. No samples of time at all is a measurement error.
profile::Profile pool_runs(std::vector<SampledRun> runs);

}  // namespace whyslow::run
