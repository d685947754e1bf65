// The way into translated code, and what the engine does when that comes back to it.
#pragma once

#include <ucontext.h>

#include "core/flow.h"

namespace engine {

// Runs the program from `address`, with the registers in `cpu`. First it lets other threads have their turns if this
// one's is over, and delivers any signal that has come. Whatever was on the engine's stack is abandoned.
[[noreturn]] void resume(Addr address);
// The same after a step into another function, whose hook it runs.
[[noreturn]] void enter_function_at(Addr address);

// Whether the running thread must go by way of resume() soon.
inline bool must_stop() { return static_cast<int64_t>(running.clock) >= 0; }

// For a fault in translated code: puts the program's registers into `cpu`, counts what ran before the fault, and gives
// the address of its instruction. Unset if the fault was the engine's own.
std::optional<Addr> recover_from_fault(const mcontext_t& context);

// The places of the general registers in a signal's context.
inline constexpr std::array<int, 16> kContextSlots{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                                   REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                   REG_R12, REG_R13, REG_R14, REG_R15};

// Tells whyslow of the instruction there.
void report_instruction(protocol::Message message, Addr address);

}  // namespace engine
