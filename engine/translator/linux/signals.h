// Signals reach the program only between its instructions, with its own addresses in their frames.
//
// The kernel's mask is the program's, but its handlers are the engine's: for each signal that the program handles, and
// for each that would kill it, so that a dying process can report. The engine's handler only keeps the signal, blocks
// all others, and has the thread come by resume(), which builds the frame as the kernel would have. How it comes:
//
// - From translated code, at the next test of the clock.
// - From a fault, at once, with the registers that recover_from_fault() works out.
// - From a system call that has had no effect, by kRestartCall. That covers the moment just before the call, when the
//   signal would otherwise not end a wait, and the calls that the kernel itself would restart.
#pragma once

#include "translator/linux/thread.h"

namespace engine {

// From those that the engine was started with.
void inherit_signal_actions(Process& process);
void reset_signal_handlers();
// For a new thread, which has all signals blocked until then.
void begin_catching_signals(Thread& self, SignalSet mask);

inline bool has_signal() { return current_thread().has_signal; }
// For the thread as it stands at `address`. Gives the address of the handler, if one is to run.
std::optional<Addr> deliver_signal(Addr address);

// The next resume() delivers these.
void raise_breakpoint();
void raise_fetch_fault(Addr address);

// Gives the program's mask, or nothing if a signal has come first.
std::optional<SignalSet> block_signals();
void set_signal_mask(SignalSet mask);

int64_t set_signal_action(const CallArguments& arguments);
int64_t return_from_handler(const CallArguments& arguments);

}  // namespace engine
