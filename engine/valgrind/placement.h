// SPDX-License-Identifier: GPL-2.0-or-later
// Valgrind loads every program at one address, so a count that depends on addresses would repeat, and then change with
// any edit that moves them. --placement=N moves the program and its heap, to show such a count as the noise that it is.
#pragma once

#include "valgrind/valgrind.h"

namespace engine {

// The start of the core's ExeInfo, which is in no public header.
struct LoadRequest {
  const HChar** argv;
  Addr lowest;
  Addr highest;
};

// Moves only a position-independent program. The core has not yet passed on any option.
void shift_program(LoadRequest& request);
void shift_heap();

}  // namespace engine
