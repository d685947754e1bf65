#pragma once

#include <memory>
#include "base/warning.h"
#include "checkout/shell_step.h"
#include "run/sampler.h"
#include "run/timer.h"

namespace whyslow::run {

// How a suite starts every program that no engine runs. A test puts a fake in its place.
class ProcessRunner {
 public:
  virtual ~ProcessRunner() = default;

  virtual void run_step(const checkout::ShellStep& step) const { checkout::run_step(step); }
  virtual std::string output_of_step(const checkout::ShellStep& step) const { return checkout::output_of_step(step); }
  virtual std::unique_ptr<Timer> timer(Harness::Effort effort) const { return native_timer(effort); }
  virtual std::map<std::string, SampledRun> sample(const config::Benchmark& benchmark,
                                                   const checkout::WorkDir& work_dir, Warnings& warnings) const {
    return sample_benchmark(benchmark, work_dir, warnings);
  }
};

inline const ProcessRunner kRealProcesses;

}  // namespace whyslow::run
