#pragma once

#include "checkout/work_dir.h"
#include "run/scenario.h"

namespace whyslow::run {

struct RunSpec {
  const config::Benchmark& benchmark;
  const checkout::WorkDir& work_dir;
  sys::Path logs;  // A folder that no other run is using.
  PollPolicy polling;
};

// Runs a benchmark once, whatever the measure: its setup, its command or its two roles, its check, and always its
// teardown. Returns warnings.
std::vector<std::string> run_once(const RunSpec& run, const Launcher& launch);

}  // namespace whyslow::run
