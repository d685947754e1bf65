#pragma once

#include "measure/count/engine.h"
#include "run/process_runner.h"
#include "sys/clock.h"

namespace whyslow::suite {

// All that a suite needs from outside itself.
struct Instruments {
  const measure::Engine* engine = nullptr;  // Null if nothing is counted.
  const run::ProcessRunner& processes = run::kRealProcesses;
  const sys::Clock& clock = sys::kSteadyClock;
};

}  // namespace whyslow::suite
