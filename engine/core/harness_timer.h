// SPDX-License-Identifier: MIT
// Switches counting with a benchmark harness's own timer, as if markers stood where it starts and stops.
#pragma once

#include "core/code_map.h"

namespace engine {

// At the entry of one of the timer's functions. Their own instructions are outside every scope.
void on_timer(protocol::TimerRole role);

}  // namespace engine
