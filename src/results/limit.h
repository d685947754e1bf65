#pragma once

#include <cstdint>
#include <string>

#include "base/enum_names.h"

namespace whyslow::results {

// kDerived is a default that was fitted to another limit, or to how the values were taken. Only a limit that the user
// wrote gates whatever the other evidence says.
BOOST_DEFINE_ENUM_CLASS(LimitOrigin, kDefault, kDerived, kLearnt, kWritten)

inline constexpr const char* kDefaultSource = "default";

// A change counts only if it exceeds both parts.
struct Limit {
  double relative = 0;
  int64_t absolute = 0;
  std::string source;  // For the reader alone: where it comes from.
  LimitOrigin origin = LimitOrigin::kDefault;

  // The largest change from `base` that passes. Anything added to nothing counts.
  double allowance(double base) const;
};

}  // namespace whyslow::results
