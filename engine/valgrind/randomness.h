// SPDX-License-Identifier: GPL-2.0-or-later
// Replaces the program's sources of random bytes with streams derived from the seed.
//
// Each thread has its own stream, which depends only on its place in the tree of threads and
// processes: never on a pid, or on which of two children ran first.
#pragma once

#include "core/options.h"

namespace engine {

// `parent` is VG_INVALID_THREADID for the first thread.
void seed_thread(ThreadId parent, ThreadId thread);

// A seed for the next process or image that `parent` starts.
uint64_t next_child_seed(ThreadId parent);
void reseed(ThreadId thread, uint64_t seed);

// Overwrites what a successful system call has just read, if it is random.
void seed_syscall_result(ThreadId thread, UInt number, const UWord* arguments, UWord result);

// Redirects VEX's helpers for RDRAND, RDSEED, RDTSC and RDTSCP.
void seed_instruction(IRDirty* call);

}  // namespace engine
