#pragma once

#include <set>

#include "checkout/work_dir.h"
#include "measure/run_folder.h"
#include "measure/sample/wall_sampler.h"
#include "measure/time/stopwatch.h"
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
  explicit Timer(Harness::Effort effort) : effort_(effort) {}

  Times time(const config::Benchmark& benchmark, const checkout::WorkDir& work_dir, const TimedRoles& roles);
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  struct Lane {
    measure::RunFolder folder;
    std::optional<measure::Stopwatch> stopwatch;
  };

  measure::TimedRun run_role(const RoleCommand& launch, const checkout::WorkDir& work_dir, const TimedRoles& roles,
                             Times& times);
  void time_case(const config::Benchmark& benchmark, const RoleCommand& launch, const checkout::WorkDir& work_dir,
                 const TimedRoles& roles, Times& times);

  Harness::Effort effort_;
  bool has_timed_a_case_ = false;
  sys::TemporaryFolder logs_;
  std::map<std::string, Lane> lanes_;  // By role.
  std::set<std::string> warnings_;
};

}  // namespace whyslow::run
