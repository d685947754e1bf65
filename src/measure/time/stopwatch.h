#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "sys/job.h"

namespace whyslow::measure {

// An event of perf_event_open, counted in user mode.
struct PerfCounter {
  std::string_view event;
  uint32_t type;
  uint64_t config;
};
std::span<const PerfCounter> hardware_counters();

// What one native run took.
struct TimedRun {
  double nanoseconds = 0;  // From its exec until the first process ended.
  double user_nanoseconds = 0;
  double system_nanoseconds = 0;
  double queued_nanoseconds = 0;  // That the first thread was ready to run, but had no processor.
  double page_faults = 0;
  double max_rss_bytes = 0;                     // Of the largest process.
  std::map<std::string_view, double> counters;  // Those that this machine has.
};

// Runs commands natively, one after another, from a small process that it keeps for them.
// It is the job that was last started.
class Stopwatch : public sys::Job {
 public:
  static constexpr std::string_view kProgram = "whyslow-stopwatch";

  explicit Stopwatch(std::span<const PerfCounter> counters = hardware_counters());

  // Returns the process that will start this command, for whoever wants to watch it from its first instruction.
  pid_t prepare(const sys::Command& command);
  // All of the last job must have ended. The program must be a path, and the folder and environment be given.
  void start(const sys::Command& command, std::optional<uint64_t> cpu);
  // Whole once wait_for_all() has returned true.
  const TimedRun& timed_run() const { return timed_run_; }

  pid_t ancestor() const override { return process_->pid(); }
  // These two throw if the program could not be started.
  std::optional<sys::ExitStatus> wait(std::optional<sys::Seconds> timeout) override;
  bool wait_for_all(std::optional<sys::Seconds> timeout) override;
  void signal_all(int number) override;

 private:
  void start_helper(bool foreground);
  void receive_report();

  std::vector<PerfCounter> counters_;
  sys::Fd null_;
  sys::Fd socket_;
  std::optional<sys::Process> process_;
  std::string program_;
  std::optional<sys::ExitStatus> status_;
  bool all_ended_ = true;
  bool signalled_ = false;
  TimedRun timed_run_;
};

}  // namespace whyslow::measure
