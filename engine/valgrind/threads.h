// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps `running` true across thread switches and signals, and holds the state of the markers.
#pragma once

#include "valgrind/valgrind.h"

namespace engine {

void track_threads();

// The running thread is about to leave its function by way of the core, as in a system call.
void check_place_on_next_run();

// After fork, only the thread that forked is left.
void keep_only_thread(ThreadId thread);
uint32_t threads_started();

// Callgrind's toggle is for one thread; its start and stop are for all.
void toggle_counting(ThreadId thread);
void switch_counting(bool on);
// Keeps the running thread out of the count, from the next switch on.
void mute_thread(bool muted);
bool counting_was_toggled();
bool counting_was_switched();

}  // namespace engine
