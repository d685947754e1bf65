#include "run/role_command.h"

#include <fmt/core.h>

#include <csignal>

#include "base/text.h"
#include "measure/remedies.h"
#include "run/scenario.h"

namespace whyslow::run {
namespace {

// Only `record` has none.
std::optional<sys::Seconds> timeout_of(const RoleCommand& launch) {
  const auto& seconds = launch.role.settings.timeout;
  return seconds ? std::optional(sys::Seconds(*seconds)) : std::nullopt;
}

}  // namespace

sys::Command peer_command(const RoleCommand& launch) {
  sys::Command command = launch.command;
  command.env = sys::own_environment();
  (*command.env)["PWD"] = command.cwd;
  for (const auto& [name, value] : launch.role.settings.env) (*command.env)[name] = value;
  if (const auto program = sys::find_program(command.argv.at(0), command.cwd)) command.argv[0] = *program;
  return command;
}

void finish_natively(const RoleCommand& launch, sys::Job& job) {
  const auto timeout = timeout_of(launch);
  const auto status = launch.attend ? launch.attend(job) : job.wait(timeout);
  if (status && status->succeeded()) return;
  if (!status) {
    throw measurement_error(
        fmt::format("timed out: {} was still running after {:g} s", launch.command.argv[0], timeout->count()),
        "Raise the timeout, or give the program less to do.", sys::tail_of_file(launch.log));
  }
  throw measurement_error(fmt::format("{} {}", shell_join(launch.command.argv), status->describe()),
                          launch.role.is_measured()
                              ? measure::remedy_for_failure(*status, sys::tail_of_file(launch.log))
                              : "A role must succeed even if it is not measured.",
                          sys::tail_of_file(launch.log));
}

bool end_background(const RoleCommand& launch, sys::Job& job) {
  constexpr sys::Seconds kGrace{0.05};
  if (job.wait_for_all(kGrace)) return false;
  const bool idle = sys::wait_until_idle(job, kGrace, timeout_of(launch).value_or(std::chrono::hours(24)));
  job.signal_all(SIGTERM);
  if (idle && job.wait_for_all(kNativePolls.patience * 5)) return true;
  throw measurement_error(fmt::format("{} left a background process that does not end", launch.command.argv[0]),
                          "Have the command stop its background processes and wait for them.",
                          sys::tail_of_file(launch.log));
}

void run_unmeasured(const RoleCommand& launch) {
  sys::Process process(peer_command(launch));
  sys::ProcessJob job(process);
  finish_natively(launch, job);
}

}  // namespace whyslow::run
