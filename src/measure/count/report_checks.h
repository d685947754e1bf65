#pragma once

#include <cstdint>

#include "base/checked.h"
#include "base/error.h"

// The engine shares its memory with the measured program, so a stray write can change anything that it reports.
namespace whyslow::measure {

inline void check_report(bool is_plausible) {
  if (is_plausible) return;
  throw measurement_error("the engine's report is damaged",
                          "The program may have written over the engine's memory: check it with Valgrind's memcheck. "
                          "If it is clean, please report this.");
}

inline int64_t reported_count(uint64_t count) {
  check_report(count <= INT64_MAX);
  return static_cast<int64_t>(count);
}

}  // namespace whyslow::measure
