#pragma once

#include "base/warning.h"
#include "checkout/work_dir.h"
#include "run/scenario.h"

namespace whyslow::run {

class ProcessRunner;

struct RunSpec {
  const config::Benchmark& benchmark;
  const checkout::WorkDir& work_dir;
  sys::Path logs;  // A folder that no other run is using.
  PollPolicy polling;
  const ProcessRunner& processes;
};

// Steps and ready files work on files that other benchmarks in the folder may use too.
bool uses_its_folder(const config::Benchmark& benchmark);

// Runs a benchmark once, whatever the measure: its setup, its command or its two roles, its check, and always its
// teardown. In a checkout it starts from the files that the build left, and `launch` is called anew if another
// run got in its way. Returns warnings.
Warnings run_once(const RunSpec& run, const Launcher& launch);

}  // namespace whyslow::run
