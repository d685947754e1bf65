// SPDX-License-Identifier: GPL-2.0-or-later
// Decides when faults must be followed precisely.
//
// A handler can resume after a fault only if every register is up to date at every instruction,
// which costs a quarter of the speed. But most handlers only report a crash: Rust's, and those that
// do not even ask for the address. So precision waits for a handler that may do more, and if one
// that was taken for a crash reporter resumes after all, the run fails.
#pragma once

#include <csignal>

#include "valgrind/valgrind.h"

namespace engine {

inline bool is_fault(Int signal) { return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE; }

bool faults_are_precise();

// Call before every system call.
void watch_for_fault_handlers(UInt number, const UWord* arguments);

// An instruction has faulted while registers were not kept up to date.
void on_imprecise_fault();
// The handler of that fault has returned.
void on_imprecise_resume(ThreadId thread, Int signal);

bool had_imprecise_fault();

}  // namespace engine
