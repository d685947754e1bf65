// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/region_work.h"

#include <linux/futex.h>

#include <span>

#include "core/containers.h"
#include "core/flow.h"
#include "core/options.h"

namespace engine {
namespace {

struct Worker {
  Addr waits_on;          // a futex, or 0
  bool paused_in_region;  // by its own stack
  bool born_in_region;
  bool serves_region;
};

Worker* workers = nullptr;  // by ThreadId
ThreadId highest_worker = 0;

std::span<Worker> known_workers() { return {workers, highest_worker + size_t{1}}; }

bool is_regions_own() { return running.node->in_region || running.works_for_region != 0; }

}  // namespace

void track_region_work() {
  workers = allocate_zeroed<Worker>(VG_N_THREADS);
  VG_(track_pre_thread_ll_exit)([](ThreadId thread) { workers[thread].born_in_region = false; });
}

void note_thread_created(ThreadId parent, ThreadId child) {
  workers[child] = {.born_in_region = parent != VG_INVALID_THREADID && is_regions_own()};
  if (child > highest_worker) highest_worker = child;
}

void note_futex_call(ThreadId thread, const UWord* arguments) {
  if (!options.region) return;
  const int operation = static_cast<int>(arguments[1]) & FUTEX_CMD_MASK;
  if (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) {
    workers[thread].waits_on = arguments[0];
    return;
  }
  for (Worker& woken : known_workers()) {
    if (woken.waits_on != arguments[0]) continue;
    woken.serves_region |= is_regions_own();
    workers[thread].serves_region |= woken.paused_in_region;
  }
}

void note_futex_returned(ThreadId thread) { workers[thread].waits_on = 0; }

void note_thread_paused(ThreadId thread) { workers[thread].paused_in_region = running.node->in_region; }

void note_only_thread(ThreadId thread) {
  for (Worker& worker : known_workers()) worker = {};
  workers[thread].born_in_region = running.works_for_region != 0;
}

bool works_for_region(ThreadId thread) {
  if (!options.region) return false;
  bool is_open = false;
  bool is_waiting = false;
  bool has_own_threads = false;
  for (const Worker& other : known_workers()) {
    if (&other == &workers[thread]) continue;
    is_open |= other.paused_in_region;
    is_waiting |= other.paused_in_region && other.waits_on != 0;
    has_own_threads |= other.born_in_region;
  }
  return workers[thread].born_in_region || (is_open && workers[thread].serves_region) ||
         (is_waiting && !has_own_threads);
}

}  // namespace engine
