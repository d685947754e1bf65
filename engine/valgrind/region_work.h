// SPDX-License-Identifier: GPL-2.0-or-later
// Work that a region starts, or waits for, is its work, whichever thread does it.
//
// A thread that is started in the region counts for as long as it lives. One that was there before, as in a pool,
// counts while the region is open, once the two have woken each other through a futex, a pipe or a socket. A worker
// that spins is never woken, so all threads count while the region waits for some thread that it did not start.
#pragma once

#include "valgrind/valgrind.h"

namespace engine {

void track_region_work();
// The running thread is the parent, or the one that makes the call.
void note_thread_created(ThreadId parent, ThreadId child);
void note_system_call(ThreadId thread, UInt number, const UWord* arguments);
void note_system_call_returned(ThreadId thread);
// Before `running` is given to another thread.
void note_thread_paused(ThreadId thread);
// In a forked child, where no other thread is left.
void note_only_thread(ThreadId thread);
bool works_for_region(ThreadId thread);

}  // namespace engine
