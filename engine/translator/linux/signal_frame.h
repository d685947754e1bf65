// The frame that the kernel would build for a signal handler, and the program's alternate stack.
#pragma once

#include <ucontext.h>

#include "translator/linux/thread.h"

namespace engine {

// The kernel's ucontext, whose mask is shorter than the C library's.
struct SignalContext {
  uint64_t flags;
  Addr link;
  stack_t stack;
  mcontext_t machine;
  SignalSet mask;
};

// For the thread as it stands at `address`. Sets the registers for the handler; false if the frame cannot be written.
bool push_signal_frame(const CaughtSignal& caught, const SignalAction& action, Addr address);

// At the stack pointer, as a handler's return leaves that.
std::optional<SignalContext> read_signal_frame();
// Sets the registers, and gives the address to go on at.
Addr pop_signal_frame(const SignalContext& context);

int64_t set_alternate_stack(const CallArguments& arguments);

}  // namespace engine
