// SPDX-License-Identifier: GPL-2.0-or-later
// Hides two things that differ between runs and whose mere length changes a count: the real path of
// the program's tree, and the pid of the process that started it.
#pragma once

#include "valgrind/valgrind.h"

namespace engine {

// May replace the result of a system call that has just been made.
void disguise_syscall_result(ThreadId thread, UInt number, const UWord* arguments, SysRes result);

}  // namespace engine
