// Looks in on every thread below a process, many times a second, with ptrace.
//
// Unlike perf, this needs no permission beyond being the program's ancestor, so it works in containers and on hosted
// runners, and it sees a thread that waits as well as one that runs. At each tick, a thread that runs is interrupted,
// shown to the observer and resumed. A thread that is blocked is left alone, since a wake-up would change how locks
// are handed over: the kernel shows where it is in /proc. Its other registers, which unwinding may need, are fetched
// by one interruption, the first time that it blocks at that place.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <exception>
#include <thread>

#include "profile/activity.h"
#include "symbols/unwinder.h"
#include "sys/interrupt.h"

namespace whyslow::measure {

struct ThreadState {
  pid_t process = 0;
  pid_t thread = 0;
  profile::Activity activity = profile::Activity::kRunning;
  symbols::Registers registers;
};

// Called on the tracer's thread.
class TraceObserver {
 public:
  virtual ~TraceObserver() = default;
  // The thread is not running, so its memory can be read.
  virtual void see(const ThreadState& state) = 0;
  // The threads seen since the last tick stand for this much of the program's time.
  virtual void end_tick(double nanoseconds) = 0;
  // The process has ended, or has become another program.
  virtual void forget(pid_t process) = 0;
};

class Tracer {
 public:
  // Follows all that `ancestor` starts from now on, but not `ancestor` itself. Throws a measurement error where
  // tracing is forbidden.
  Tracer(pid_t ancestor, sys::Seconds period, TraceObserver& observer);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() { stop(); }

  // Lets go of all processes, and rethrows what the observer threw.
  void finish();

 private:
  void stop();

  std::atomic<bool> stopping_ = false;
  std::exception_ptr error_;
  std::thread thread_;  // The kernel ties a traced process to the one thread that attached to it.
};

}  // namespace whyslow::measure
