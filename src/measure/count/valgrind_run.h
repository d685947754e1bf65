#pragma once

#include <span>
#include "measure/count/counted_run.h"
#include "measure/count/valgrind.h"

namespace whyslow::measure {

// A counted run under one of Valgrind's tools, with the errors that only Valgrind causes.
class ValgrindRun {
 public:
  ValgrindRun(sys::Command command, const CountOptions& options)
      : valgrind_(find_valgrind()), run_(std::move(command), options) {}

  const Valgrind& valgrind() const { return valgrind_; }
  const RunFolder& folder() const { return run_.folder(); }

  // `tool` is the path of its executable. Throws unless Valgrind could run all of the command, and that succeeded.
  void run(const sys::Path& tool, const std::vector<std::string>& tool_arguments);

  // Every process that Valgrind ran.
  std::vector<pid_t> processes() const;
  // The error for one whose counts never came.
  Error lost_process(pid_t pid) const;
  void describe_in(profile::Profile& profile) const;

 private:
  sys::Command launch_command(const sys::Path& tool, const std::vector<std::string>& tool_arguments) const;
  void check_outcome() const;
  // What Valgrind itself said.
  sys::Path log_of(pid_t pid) const { return folder().logs() / std::to_string(pid); }
  std::string logs() const;

  Valgrind valgrind_;
  CountedRun run_;
};

}  // namespace whyslow::measure
