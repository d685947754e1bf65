#include "translator/linux/turns.h"

#include <linux/futex.h>

#include <atomic>
#include <ctime>

#include "core/channel.h"
#include "core/flow.h"
#include "translator/routines.h"

namespace engine {
namespace {

// In instructions: about a millisecond, against which a switch costs little.
constexpr int64_t kTurnLength = 2'000'000;
constexpr int64_t kAfterSpinning = 2'000;

constinit std::atomic_flag line_is_locked;
Thread* holder = nullptr;
Thread* first_in_line = nullptr;
Thread* last_in_line = nullptr;
int borrowers = 0;

class LineLock {
 public:
  LineLock() {
    while (line_is_locked.test_and_set(std::memory_order_acquire)) system_call(SYS_sched_yield);
  }
  LineLock(const LineLock&) = delete;
  LineLock& operator=(const LineLock&) = delete;
  ~LineLock() { line_is_locked.clear(std::memory_order_release); }
};

void append_to_line(Thread& thread) {
  thread.turn_futex = 0;
  thread.next_in_line = nullptr;
  (first_in_line == nullptr ? first_in_line : last_in_line->next_in_line) = &thread;
  last_in_line = &thread;
}

// Gives the new holder, who has yet to be told.
Thread* pass_turn() {
  holder = first_in_line;
  if (holder != nullptr) first_in_line = holder->next_in_line;
  return holder;
}

void wake(Thread* thread) {
  if (thread == nullptr) return;
  thread->turn_futex = 1;
  system_call(SYS_futex, &thread->turn_futex, FUTEX_WAKE_PRIVATE, 1);
}

// The two bits above the clock's own may have been cleared.
int64_t instructions_left() { return -(static_cast<int64_t>(running.clock << 2U) >> 2U); }

void set_instructions_left(int64_t count) {
  settle();
  running.clock = running.settled = static_cast<uint64_t>(-count);
}

void begin_turn(Thread& self) {
  if (current_record != &self) {
    if (current_record != nullptr) current_thread().registers = cpu;
    make_current(self);
    cpu = self.registers;
    set_instructions_left(kTurnLength);
  }
  scratch.engine_stack = self.engine_stack();
  self.has_turn = true;
}

}  // namespace

void take_only_turn(Thread& thread) {
  line_is_locked.clear();
  holder = &thread;
  first_in_line = nullptr;
  borrowers = 0;
  begin_turn(thread);
}

void renew_turn() {
  if (static_cast<int64_t>(running.clock) < 0) return;
  if (const int64_t left = instructions_left(); left > 0) return set_instructions_left(left);
  Thread& self = current_thread();
  Thread* next = nullptr;
  {
    const LineLock lock;
    if (first_in_line != nullptr) {
      self.has_turn = false;
      append_to_line(self);
      next = pass_turn();
    }
  }
  if (next != nullptr) {
    wake(next);
    wait_in_line(self);
  }
  set_instructions_left(kTurnLength);
}

void shorten_turn() {
  if (live_threads.size() > 1) set_instructions_left(std::min(instructions_left(), kAfterSpinning));
}

void end_turn() { set_instructions_left(0); }

void favour_woken_thread() {
  constexpr uint64_t kOneIn = 32;
  constexpr int kMostTries = 200;
  static constinit uint64_t wakes = 0;
  if (live_threads.size() == 1 || scramble(++wakes) % kOneIn != 0) return;
  for (int tries = 0; tries < kMostTries && std::atomic_ref(first_in_line).load() == nullptr; ++tries)
    system_call(SYS_sched_yield);
  end_turn();
}

void request_stop() { running.clock &= kClockBits; }

void give_up_turn(Thread& self) {
  self.has_turn = false;
  Thread* next = nullptr;
  {
    const LineLock lock;
    next = pass_turn();
  }
  wake(next);
}

void wait_for_turn(Thread& self) {
  {
    const LineLock lock;
    append_to_line(self);
    if (holder == nullptr) pass_turn()->turn_futex = 1;
  }
  wait_in_line(self);
}

void put_in_line(Thread& thread) {
  const LineLock lock;
  append_to_line(thread);
}

void wait_in_line(Thread& self) {
  while (self.turn_futex == 0) system_call(SYS_futex, &self.turn_futex, FUTEX_WAIT_PRIVATE, 0, 0);
  std::atomic_thread_fence(std::memory_order_acquire);
  begin_turn(self);
}

void lend_turn(Thread& self, Thread& child) {
  const LineLock lock;
  self.has_turn = false;
  holder = &child;
  child.turn_futex = 1;
  ++borrowers;
}

void reclaim_turn(Thread& self, Thread& child) {
  {
    const LineLock lock;
    Thread* waiting = std::exchange(first_in_line, nullptr);
    if (holder == &child) append_to_line(self);
    while (waiting != nullptr) {
      Thread* next = waiting->next_in_line;
      if (waiting != &child) append_to_line(*waiting);
      waiting = next;
    }
    if (holder != &child) append_to_line(self);
    if (holder == &child || holder == nullptr) pass_turn()->turn_futex = 1;
  }
  wait_in_line(self);
  --borrowers;
}

void let_borrowers_finish() {
  constexpr timespec kPause{0, 1'000'000};
  constexpr int kMostPauses = 10'000;
  Thread& self = current_thread();
  for (int pauses = 0; borrowers > 0 && !self.process->borrows_memory; ++pauses) {
    if (pauses == kMostPauses) channel::refuse(protocol::Obstacle::kSystemCall, SYS_vfork);
    give_up_turn(self);
    system_call(SYS_nanosleep, &kPause, 0);
    wait_for_turn(self);
  }
}

void leave_turns_and_exit(int64_t status) {
  // The next thread may use this one's stack again, so that must be told by the very last instructions. With nobody in
  // line, the lock is what lets the next one in.
  while (line_is_locked.test_and_set(std::memory_order_acquire)) system_call(SYS_sched_yield);
  Thread* next = pass_turn();
  unlock_wake_and_exit(&line_is_locked, next == nullptr ? nullptr : &next->turn_futex, status);
}

}  // namespace engine
