#pragma once

#include <sys/types.h>
#include <functional>
#include <string>
#include <vector>
#include "base/error.h"
#include "base/warning.h"
#include "measure/count/options.h"
#include "measure/run_folder.h"
#include "sys/process.h"

namespace whyslow::measure {

// What all engines share: one command, with all that it starts, run to its end in the steady environment.
class CountedRun {
 public:
  // Gives every process that the engine has run so far.
  using ProcessList = std::function<std::vector<pid_t>()>;

  CountedRun(sys::Command command, const CountOptions& options);

  const RunFolder& folder() const { return folder_; }
  const std::string& program() const { return command_.argv.at(0); }
  // For the engine to wrap.
  sys::Command steady() const;

  // Returns once every process has ended; throws on a time-out, with this remedy.
  void run(const sys::Command& launch, const ProcessList& processes,
           const std::function<std::string()>& time_out_remedy);

  pid_t first_process() const { return first_process_; }
  const sys::ExitStatus& status() const { return status_; }
  std::string log_tail() const;

  // The error for a command that did not succeed. Without a remedy, it gets one from what the command printed.
  Error failure(const std::optional<std::string>& remedy = {}, const std::string& engine_output = {}) const;
  // The error for a process whose counts never came.
  Error lost_process(std::string_view program, const std::string& engine_output = {}) const;

  // Adds the facts and warnings that do not depend on the engine.
  void describe_in(profile::Profile& profile) const;

 private:
  // False if time ran out.
  bool wait_for_background(sys::Process& process, const ProcessList& processes);
  std::optional<sys::Seconds> time_left() const;

  sys::Command command_;
  const CountOptions& options_;
  RunFolder folder_;
  std::chrono::steady_clock::time_point start_;
  pid_t first_process_ = 0;
  sys::ExitStatus status_;
  Warnings warnings_;
};

inline constexpr const char* kRunNatively = "Use --measure time or --measure samples, which run it natively.";

}  // namespace whyslow::measure
