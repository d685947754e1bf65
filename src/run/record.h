#pragma once

#include <optional>

#include "config/settings.h"
#include "profile/profile.h"

namespace whyslow::run {

// The one that was asked for, or else the best that this machine has.
measure::Engine choose_engine(std::optional<measure::Engine> wanted);

struct RecordContext {
  measure::Engine engine = measure::Engine::kWhyslow;
  sys::Path root;  // The tree that the program was built in, if known.
  sys::Path log;
  // Each number above 0 gives another seed, and the even ones a larger environment too.
  unsigned variation = 0;
  std::optional<measure::HarnessTimer> timer;
  sys::WaitHook attend;
  std::optional<measure::Footprint>* footprint = nullptr;  // See CountOptions.
  bool simulate_misses = false;
};

// Runs one command under the measures of the settings, other than time.
profile::Profile record(const sys::Command& command, const config::Settings& settings, const RecordContext& context);

}  // namespace whyslow::run
