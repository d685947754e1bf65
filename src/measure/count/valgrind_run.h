#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/error.h"
#include "base/warning.h"
#include "measure/count/options.h"
#include "measure/count/valgrind.h"
#include "measure/run_folder.h"
#include "sys/process.h"

namespace whyslow::measure {

// What both engines share: one command, with all that it starts, under one Valgrind tool.
class ValgrindRun {
 public:
  enum class Mappings { kUnknown, kOneWasRefused };

  ValgrindRun(sys::Command command, const CountOptions& options);

  const Valgrind& valgrind() const { return valgrind_; }
  const RunFolder& folder() const { return folder_; }

  // `tool` is the path of its executable. Returns once every process has ended; throws on a time-out.
  void run(const sys::Path& tool, const std::vector<std::string>& tool_arguments);

  // Throws unless the command succeeded.
  void check_status(Mappings mappings = Mappings::kUnknown) const;
  // The error for a program that Valgrind could not start; by default the command's own.
  Error cannot_run(std::string_view program = {}) const;
  // The error for a process whose counts never came.
  Error lost_process(std::string_view program, pid_t pid) const;

  // Every process that Valgrind ran, and what Valgrind itself said in it.
  std::vector<pid_t> processes() const;
  std::string valgrind_log(pid_t pid) const;
  std::string valgrind_logs() const;
  // Adds the facts and warnings that do not depend on the engine.
  void describe_in(profile::Profile& profile) const;

 private:
  sys::Command launch_command(const sys::Path& tool, const std::vector<std::string>& tool_arguments) const;
  void wait_for_background(sys::Process& process);
  std::optional<sys::Seconds> time_left() const;
  Error timed_out(std::string_view who) const;
  std::string log_tail() const;

  sys::Command command_;
  const CountOptions& options_;
  Valgrind valgrind_;
  RunFolder folder_;
  std::chrono::steady_clock::time_point start_;
  pid_t first_process_ = 0;
  sys::ExitStatus status_;
  Warnings warnings_;
};

// `place` says where it is, if that is known.
Error undecodable_instruction(std::span<const uint8_t> bytes, std::string_view place);

}  // namespace whyslow::measure
