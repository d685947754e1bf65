// Turns the program's code into blocks.
//
// Instructions are copied as they are. Only transfers of control and operands relative to %rip are rewritten, and the
// few instructions whose answers the engine gives. Nothing is counted on the way in: each way out adds one to its own
// counter, and the number of instructions before it to the clock. The flags are saved around that unless the code that
// follows is sure to overwrite them. The clock is tested at each backward jump, indirect jump and return, which no
// endless path can avoid.
//
// Code that can change without a system call, because it is writable or shared, is guarded: a block first compares
// the program's bytes with those that it was made from, and ends after each instruction that may write to them.
#pragma once

#include "translator/code/cache.h"

namespace engine {

// The cache must have room for these.

// Null if the program may not execute the instruction there.
Block* translate(Addr start);
// Makes the code for an exit of the kind kBranch, and gives its address.
CodeAddress complete_branch(ExitId id);

}  // namespace engine
