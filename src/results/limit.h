#pragma once

#include <cstdint>
#include <string>

#include "base/enum_names.h"

namespace whyslow::results {

// Only a limit that the user wrote gates whatever the other evidence says.
BOOST_DEFINE_ENUM_CLASS(LimitOrigin, kDefault, kLearnt, kWritten)

// A change counts only if it exceeds both parts.
struct Limit {
  double relative = 0;
  int64_t absolute = 0;
  std::string source;  // For the reader: "default", or where it was set.
  LimitOrigin origin = LimitOrigin::kDefault;

  // The largest change from `base` that passes. Anything added to nothing counts.
  double allowance(double base) const;
};

}  // namespace whyslow::results
