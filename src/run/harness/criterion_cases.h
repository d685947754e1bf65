#pragma once

#include "run/harness/harness.h"

namespace whyslow::run {

// Without it, Criterion runs Cargo to find a folder for its reports.
inline constexpr const char* kCriterionHome = "CRITERION_HOME";

// `step` is a `cargo bench` command, or a built program.
std::vector<Case> criterion_cases(const checkout::ShellStep& step, const ProcessRunner& processes);

// The expression that selects this case.
std::string criterion_filter(const std::string& id);
// For a run that warms up and times for so many seconds, and spends little on its analysis.
std::vector<std::string> criterion_timing_flags(const std::string& warm_up, const std::string& seconds);
// The text of each file of this name that the last run saved.
std::vector<std::string> saved_by_criterion(const sys::Path& home, const std::string& name);

}  // namespace whyslow::run
