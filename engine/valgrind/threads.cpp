// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/threads.h"

#include "core/containers.h"
#include "core/flow.h"
#include "valgrind/faults.h"
#include "valgrind/randomness.h"
#include "valgrind/region_work.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

// The core announces these before it has set the registers, so they wait for the next run.
enum class Arrival : uint8_t { kNone, kNewThread, kHandler, kElsewhere };

struct Thread {
  CallStack* stack;
  Arrival arrival;
  bool toggled_on;
  bool muted = false;
};

Thread* threads = nullptr;  // by ThreadId
ThreadId current_thread = VG_INVALID_THREADID;
uint32_t thread_total = 0;
bool in_translated_code = false;  // a signal that arrives there is a fault

enum class Switch : uint8_t { kUnused, kOn, kOff };
Switch all_threads = Switch::kUnused;
bool ever_toggled = false;
bool ever_switched = false;

// A program that toggles has said exactly what to count; it switches only to save callgrind time.
void apply_markers() {
  const bool on =
      ever_toggled ? threads[current_thread].toggled_on && all_threads != Switch::kOff : all_threads == Switch::kOn;
  set_markers_on((on && !threads[current_thread].muted) || !options.markers);
}

void make_current(ThreadId id) {
  if (id == current_thread) return;
  settle();
  if (current_thread != VG_INVALID_THREADID) {
    threads[current_thread].stack = running.stack;
    running.stack->node = running.node;
    note_thread_paused(current_thread);
  }
  current_thread = id;
  running.stack = threads[id].stack;
  running.node = running.stack->node;
  running.basic_block = 0;
  running.works_for_region = works_for_region(id) ? 1 : 0;
  apply_markers();
}

void complete_arrival(ThreadId id) {
  const Arrival arrival = threads[id].arrival;
  threads[id].arrival = Arrival::kNone;
  if (arrival == Arrival::kNewThread) begin_thread_at(VG_(get_IP)(id));
  if (arrival == Arrival::kHandler) begin_handler_at(VG_(get_IP)(id), VG_(get_SP)(id));
  if (arrival == Arrival::kElsewhere) continue_at(VG_(get_IP)(id), VG_(get_SP)(id));
}

void on_run(ThreadId id, ULong /*blocks*/) {
  // Only by now has the core set up the signal handlers that let a dying process report.
  if (running.stack == nullptr) channel::say_started();
  make_current(id);
  complete_arrival(id);
  running.basic_block = 0;
  in_translated_code = true;
}

void on_thread_created(ThreadId parent, ThreadId id) {
  if (id == current_thread) {
    settle();
    threads[id].stack = running.stack;
    current_thread = VG_INVALID_THREADID;
  }
  if (threads[id].stack != nullptr) threads[id].stack->destroy();
  threads[id] = {CallStack::create(root_node()), Arrival::kNewThread, false};
  ++thread_total;
  note_thread_created(parent, id);
  seed_thread(parent, id);
}

// A basic block is counted on entry, but a fault stops it half way.
void take_back_unfinished(Addr fault) {
  if (running.basic_block == 0 || running.counting == 0) return;
  running.instructions -= cut_short(running.basic_block, fault - running.basic_block_start);
  running.basic_block = 0;
}

void on_signal(ThreadId id, Int signal, Bool /*alternate_stack*/) {
  make_current(id);
  complete_arrival(id);
  const bool imprecise = is_fault(signal) && in_translated_code && !faults_are_precise();
  if (imprecise) on_imprecise_fault();
  if (is_fault(signal)) take_back_unfinished(VG_(get_IP)(id));
  interrupt_at(VG_(get_SP)(id), imprecise);
  threads[id].arrival = Arrival::kHandler;
}

void on_signal_done(ThreadId id, Int signal) {
  make_current(id);
  if (!end_handler()) on_imprecise_resume(id, signal);
  threads[id].arrival = Arrival::kElsewhere;
}

}  // namespace

void track_threads() {
  threads = allocate_zeroed<Thread>(VG_N_THREADS);
  running.node = root_node();
  track_region_work();
  if (options.markers_on) all_threads = Switch::kOn;
  VG_(track_pre_thread_ll_create)(on_thread_created);
  VG_(track_start_client_code)(on_run);
  VG_(track_stop_client_code)([](ThreadId /*id*/, ULong /*blocks*/) { in_translated_code = false; });
  VG_(track_pre_deliver_signal)(on_signal);
  VG_(track_post_deliver_signal)(on_signal_done);
}

void check_place_on_next_run() { threads[current_thread].arrival = Arrival::kElsewhere; }

void keep_only_thread(ThreadId thread) {
  make_current(thread);
  thread_total = 1;
  note_only_thread(thread);
}

uint32_t threads_started() { return thread_total; }

void toggle_counting(ThreadId thread) {
  ever_toggled = true;
  threads[thread].toggled_on = !threads[thread].toggled_on;
  apply_markers();
}

void switch_counting(bool on) {
  ever_switched = true;
  all_threads = on ? Switch::kOn : Switch::kOff;
  apply_markers();
}

void mute_thread(bool muted) { threads[current_thread].muted = muted; }

bool counting_was_toggled() { return ever_toggled; }

bool counting_was_switched() { return ever_switched; }

}  // namespace engine
