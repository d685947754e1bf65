#pragma once

#include "cli/command.h"
#include "verdict/gate.h"

namespace whyslow::cli {

inline Status status_for(verdict::Gate gate) {
  if (gate == verdict::Gate::kNotMeasured) return Status::kNotMeasured;
  return gate == verdict::Gate::kRegressed ? Status::kRegression : Status::kOk;
}

}  // namespace whyslow::cli
