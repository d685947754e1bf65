// The program's threads are the kernel's, each with two more stacks for the engine.
#pragma once

#include <csignal>

#include "core/kernel.h"
#include "core/threads.h"
#include "translator/cpu.h"

namespace engine {

using SignalSet = uint64_t;
inline constexpr int kSignals = 64;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }

// The kernel's, not the C library's.
struct SignalAction {
  Addr handler;
  uint64_t flags;
  Addr restorer;
  SignalSet mask;
};

// What threads share, but a child of vfork has for itself.
struct Process {
  std::array<SignalAction, kSignals + 1> actions;
  int connection = -1;  // these two descriptors are hidden from the program
  int program = -1;
  bool borrows_memory = false;
};

struct CaughtSignal {
  siginfo_t info;
  SignalSet mask;          // the program's, as the handler's return brings it back
  SignalSet waiting_mask;  // the one in force, which differs in sigsuspend and the like
  uint64_t trap;           // these three are for a fault
  uint64_t error;
  Addr address;
};

struct Thread : ThreadRecord {
  Process* process;
  Registers registers;  // while another thread is the current one
  stack_t alternate_stack;

  volatile bool has_signal;
  CaughtSignal signal;

  volatile bool has_turn;
  volatile uint32_t turn_futex;
  Thread* next_in_line;

  // For its start.
  Addr first_address;
  SignalSet first_mask;
  bool clears_handlers;
  int parents_connection;

  // The system call that a signal has put off, and that is counted already. A handler's frame keeps it meanwhile.
  Addr restarts_at;

  // For exec. A child of vfork cannot release these once it has succeeded.
  Vector<char> exec_text;
  Vector<Addr> exec_pointers;

  Addr engine_stack() const { return address_of(this); }
};

inline Thread& current_thread() { return *static_cast<Thread*>(current_record); }

// The core has yet to hear of it.
Thread& new_thread(Process& process);
void recycle(Thread& thread);

// The engine's own alternate stack, on which it catches signals.
stack_t signal_stack_of(Thread& thread);
Thread& owner_of(const stack_t& signal_stack);

}  // namespace engine
