#pragma once

#include "sys/interrupt.h"

namespace whyslow::sys {

// For whatever decides by how much time has passed, so that a test can make it pass.
class Clock {
 public:
  virtual ~Clock() = default;
  // From any fixed moment.
  virtual Seconds now() const { return std::chrono::steady_clock::now().time_since_epoch(); }
};

inline const Clock kSteadyClock;

}  // namespace whyslow::sys
