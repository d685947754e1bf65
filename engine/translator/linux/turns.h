// Threads take turns, so that counters need no atomic operations and the engine needs no locks.
//
// Only the thread that has the turn runs translated code or touches the engine's state. It hands the turn to the first
// in line after a fixed number of instructions, and for any system call that may wait.
#pragma once

#include "translator/linux/thread.h"

namespace engine {

// For the first thread, and after fork.
void take_only_turn(Thread& thread);

// Lets the others run if this turn is over, and clears a request to stop.
void renew_turn();
// Ends the turn sooner, since the thread is spinning.
void shorten_turn();
void end_turn();
// After the thread has woken another. Now and then that one runs at once, or it might never get the lock that it waits
// for.
void favour_woken_thread();
// Has translated code stop at its next chance. For a signal handler.
void request_stop();

// The current thread is not that any more in between.
void give_up_turn(Thread& self);
void wait_for_turn(Thread& self);

// A new thread is put in line by its parent, so that the order does not depend on the kernel.
void put_in_line(Thread& thread);
void wait_in_line(Thread& self);

// A child of vfork gets its parent's turn. It cannot give that back, since it ends by exec or by any signal.
void lend_turn(Thread& self, Thread& child);
void reclaim_turn(Thread& self, Thread& child);

// A child of vfork outlives the process, and would wait for its turn for ever. So this comes before the end or an exec.
void let_borrowers_finish();

// For the current thread, which must have been removed from the core. All its signals must be blocked.
[[noreturn]] void leave_turns_and_exit(int64_t status);

}  // namespace engine
