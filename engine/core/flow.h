// SPDX-License-Identifier: MIT
// Follows the program from function to function.
//
// Each thread stands at a node of the call tree: a function, reached by one chain of calls. Translated code calls in
// here only where control may leave a function. A call pushes a frame on the thread's shadow stack and steps to the
// callee's node. A jump into another function steps without a frame, which is how tail calls and cold parts show.
//
// Frames are ended by the stack pointer, not by matching each return with a call: whatever lies below it is gone. That
// one rule also covers longjmp, exceptions and signal handlers that never return, none of which say what they unwind.
//
// A step is taken at every call, so its result is kept in small direct-mapped caches, keyed by the node and the edge.
// The tree is searched only on a miss.
//
// Invariant: whenever an instruction runs, the current node's function is the one that owns it.
// Translated code adds to `running.instructions` exactly what it adds to the flat counters, and
// every change of node first moves that sum into the old one. So the two views always agree.
#pragma once

#include "core/call_stack.h"
#include "core/counters.h"

namespace engine {

// The host lets only one thread run at a time.
struct Running {
  uint64_t instructions;      // not yet added to `node`
  uint64_t counting;          // 1 in the region and between the markers, otherwise 0
  uint64_t markers_on;        // 1 also if markers are not in use
  uint64_t works_for_region;  // 1 in a thread that does the region's work outside it
  Node* node;
  CallStack* stack;
  // The last basic block entered; kept only while faults are followed precisely.
  Addr basic_block_start;
  BasicBlockId basic_block;
};

inline constinit Running running{};

void settle();
void set_markers_on(bool on);

// Called by translated code. `sp` is the stack pointer after the instruction, and `edge` an Edge's id.
void on_call(uint64_t edge, Addr sp, Addr return_address);
void on_indirect_call(Location site, Addr target, Addr sp, Addr return_address);
void on_jump(uint64_t edge, uint64_t calls);
void on_indirect_jump(Location site, Addr target, Addr sp);
void on_return(Location site, Addr target, Addr sp);

// The kernel, not an instruction, has put the thread at `address`.
void begin_thread_at(Addr address);
void interrupt_at(Addr sp, bool imprecise);
void begin_handler_at(Addr address, Addr sp);
bool end_handler();  // false if the interruption was imprecise
void continue_at(Addr address, Addr sp);

// Has the heap told when the current function returns. False if an outer call is watched already.
bool watch_return();

// Call when addresses may have come to mean other code.
void forget_targets();

}  // namespace engine
