// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/harness_timer.h"

#include "core/containers.h"
#include "valgrind/report.h"
#include "valgrind/threads.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

bool* thread_is_timing = nullptr;  // by ThreadId
int timing_threads = 0;
int open_loops = 0;
// A harness repeats its loop for as long as the clock says, so only the first is a fixed amount of work.
bool first_loop_ended = false;

}  // namespace

void on_timer(protocol::TimerRole role) {
  using protocol::TimerRole;
  if (first_loop_ended) return;
  if (thread_is_timing == nullptr) thread_is_timing = allocate_zeroed<bool>(VG_N_THREADS);
  bool& timing = thread_is_timing[VG_(get_running_tid)()];
  const bool starts = role == TimerRole::kBegins || role == TimerRole::kResumes;
  timing_threads += static_cast<int>(starts) - static_cast<int>(timing);
  timing = starts;
  // Threads wait for each other before their loops, so what ran until the last one came was its set-up.
  if (role == TimerRole::kBegins && ++open_loops > 1) discard_counts();
  if (role == TimerRole::kEnds) first_loop_ended = --open_loops == 0;
  // Threads that have no timer count too, since the timed code may hand its work to them.
  mute_thread(!starts);
  switch_counting(timing_threads > 0);
}

}  // namespace engine
