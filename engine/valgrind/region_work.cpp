// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/region_work.h"

#include <linux/futex.h>
#include <sys/stat.h>

#include <initializer_list>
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
  bool awaits_input;
  bool may_have_message;  // the region has written to a pipe or socket since it began to wait
};

Worker* workers = nullptr;  // by ThreadId
ThreadId highest_worker = 0;

std::span<Worker> known_workers() { return {workers, highest_worker + size_t{1}}; }

bool is_regions_own() { return running.node->in_region || running.works_for_region != 0; }

bool is_channel(UWord descriptor) {
  struct stat status{};
  return system_call(__NR_fstat, descriptor, address_of(&status)) == 0 && !S_ISREG(status.st_mode) &&
         !S_ISCHR(status.st_mode);
}

bool waits_for_input(UInt number, const UWord* arguments) {
  for (const UInt call : {__NR_poll, __NR_ppoll, __NR_select, __NR_pselect6, __NR_epoll_wait, __NR_epoll_pwait,
                          __NR_recvfrom, __NR_recvmsg, __NR_accept, __NR_accept4}) {
    if (number == call) return true;
  }
  return (number == __NR_read || number == __NR_readv) && is_channel(arguments[0]);
}

bool sends_message(UInt number, const UWord* arguments) {
  return number == __NR_sendto || number == __NR_sendmsg || number == __NR_connect ||
         ((number == __NR_write || number == __NR_writev) && is_channel(arguments[0]));
}

void note_futex_call(ThreadId thread, const UWord* arguments) {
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

}  // namespace

void track_region_work() {
  workers = allocate_zeroed<Worker>(VG_N_THREADS);
  VG_(track_pre_thread_ll_exit)([](ThreadId thread) { workers[thread].born_in_region = false; });
}

void note_thread_created(ThreadId parent, ThreadId child) {
  workers[child] = {.born_in_region = parent != VG_INVALID_THREADID && is_regions_own()};
  if (child > highest_worker) highest_worker = child;
}

void note_system_call(ThreadId thread, UInt number, const UWord* arguments) {
  if (!options.region || highest_worker <= 1) return;
  if (number == __NR_futex) return note_futex_call(thread, arguments);
  workers[thread].awaits_input = waits_for_input(number, arguments);
  if (!is_regions_own() || !sends_message(number, arguments)) return;
  for (Worker& other : known_workers()) other.may_have_message = other.awaits_input;
}

void note_system_call_returned(ThreadId thread) {
  Worker& worker = workers[thread];
  worker.serves_region |= worker.may_have_message;
  worker.waits_on = 0;
  worker.awaits_input = worker.may_have_message = false;
}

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
