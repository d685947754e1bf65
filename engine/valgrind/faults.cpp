// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/faults.h"

#include <sys/mman.h>

#include "core/channel.h"
#include "core/code_map.h"
#include "valgrind/valgrind.h"

extern "C" void VG_(discard_translations)(Addr start, ULong size, const HChar* reason);

namespace engine {
namespace {

// The kernel's, not the C library's.
struct SignalAction {
  Addr handler;
  UWord flags;
};

bool precise = false;
bool imprecise_fault_seen = false;
bool has_plain_handler = false;
bool has_protected_memory = false;
uint32_t handled_signals = 0;  // a bit for each

void become_precise() {
  if (precise) return;
  precise = true;
  VG_(discard_translations)(0, ~ULong{0} >> 1U, "whyslow");
}

void watch_sigaction(UWord signal, Addr address) {
  if (!is_fault(static_cast<Int>(signal)) || !program_can_read(address, sizeof(SignalAction))) return;
  const SignalAction action = *pointer_at<SignalAction>(address);
  handled_signals &= ~(1U << signal);
  if (action.handler <= address_of(SIG_IGN)) return;
  handled_signals |= 1U << signal;
  if ((action.flags & SA_SIGINFO) == 0) {
    has_plain_handler = true;
  } else if (!code_at(action.handler).function->reports_crashes) {
    become_precise();
  }
}

bool is_anonymous(Addr address) {
  const NSegment* segment = VG_(am_find_nsegment)(address);
  return segment != nullptr && segment->kind == SkAnonC;
}

}  // namespace

bool faults_are_precise() { return precise; }

void watch_for_fault_handlers(UInt number, const UWord* arguments) {
  if (number == __NR_rt_sigaction) watch_sigaction(arguments[0], arguments[1]);
  // Thread stacks and malloc's arenas also start without rights, but are never meant to fault.
  const bool maps_trap =
      number == __NR_mmap && (arguments[3] & (MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE)) == MAP_ANONYMOUS;
  if (maps_trap || (number == __NR_mprotect && is_anonymous(arguments[0]))) {
    has_protected_memory |= (arguments[2] & PROT_WRITE) == 0;
  }
  if (imprecise_fault_seen || (has_plain_handler && has_protected_memory)) become_precise();
}

void on_imprecise_fault() { imprecise_fault_seen = true; }

void on_imprecise_resume(ThreadId thread, Int signal) {
  if ((handled_signals >> signal & 1U) != 0) {
    channel::fail(
        "the program's handler resumed it after a fault, which the engine was not ready for. Install the handler "
        "with SA_SIGINFO");
  }
  // The handler took itself away, so that the same fault would now be fatal. Make sure of it.
  set_register(thread, offsetof(VexGuestAMD64State, guest_RIP), 0);
}

bool had_imprecise_fault() { return imprecise_fault_seen; }

}  // namespace engine
