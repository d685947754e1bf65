#pragma once

#include <optional>
#include <set>
#include "config/config.h"
#include "profile/profile.h"
#include "suite/builds.h"

namespace whyslow::suite {

// Each side must run what its own revision builds. A path that leads out of the checkout, to the user's own build or to
// where both builds install, gives both sides one file, and any change would pass.

// Before a benchmark runs, by the files that its commands name.
std::optional<results::Failure> check_named_files(const config::Benchmark& benchmark, const Builds& builds);
// After it ran, by the programs and libraries whose code was counted.
std::optional<results::Failure> check_code_that_ran(const profile::Profile& profile, Side side, const Builds& builds);
// And by the files that it read, which for an interpreter are its code.
std::optional<results::Failure> check_files_read(const std::set<std::string>& files, const Builds& builds);

}  // namespace whyslow::suite
