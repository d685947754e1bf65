#pragma once

#include "commands/history/history_location.h"
#include "suite/request.h"

namespace whyslow::commands {

struct BisectOptions {
  std::string benchmark;  // With or without a role.
  std::string good;
  std::string bad;
  std::string event;  // Empty: the first that regressed.
  size_t kept_profiles = 0;
};

// Along first parents. What it measures is stored, and what is stored is not measured again.
results::Bisection bisect(const HistoryLocation& location, const BisectOptions& options, const suite::Request& request);

}  // namespace whyslow::commands
