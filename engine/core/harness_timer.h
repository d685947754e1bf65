// Switches counting with a benchmark harness's own timer, as if markers stood where it starts and stops.
//
// A harness repeats its loop for as long as the clock says, so only the first is a fixed amount of work. But that one
// also pays for whatever is set up lazily. It is counted, and a later loop of the same size takes its place.
#pragma once

#include "core/code_map.h"

namespace engine {

// At the entry of one of the timer's functions. Their own instructions are outside every scope.
void on_timer(protocol::TimerRole role);

enum class ClockPath : uint8_t { kSystemCall, kVdso };

// Around the call that reads the clock into `time`.
void before_clock_read(ClockPath path);
void after_clock_read(Addr time);

// A child reports its own counts, which a later loop could not take back.
void keep_loop_that_forks();

// False if the reads of the clock made no sense, so that what was counted is not the timed code.
bool timer_was_followed();

}  // namespace engine
