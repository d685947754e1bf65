#pragma once

#include <memory>

#include "base/warning.h"
#include "checkout/work_dir.h"
#include "measure/sample/wall_sampler.h"
#include "run/harness/harness.h"
#include "run/role_command.h"

namespace whyslow::run {

// The time that a sampled role's samples stand for: that of its scope, if it has one.
inline constexpr std::string_view kSampledTime = "sampled_time";

// What one run took, by role and event.
using Times = std::map<std::pair<std::string, std::string_view>, double>;
// The roles to time, each with the sampler that is to watch it, or null.
using TimedRoles = std::map<std::string, measure::WallSampler*>;

// Runs one benchmark natively, over and over. Both sides share its helpers and folders, so that those favour neither.
class Timer {
 public:
  virtual ~Timer() = default;
  virtual Times time(const config::Benchmark& benchmark, const checkout::WorkDir& work_dir,
                     const TimedRoles& roles) = 0;
  virtual Warnings warnings() const = 0;
};

std::unique_ptr<Timer> native_timer(Harness::Effort effort);

}  // namespace whyslow::run
