#include "run/one_run.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "checkout/missing_files.h"
#include "checkout/shell_step.h"
#include "checkout/tree_guard.h"
#include "config/placeholders.h"
#include "run/process_runner.h"
#include "sys/disk_space.h"
#include "sys/ports.h"

namespace whyslow::run {
namespace {

sys::Path log_of(const config::Role& role, const RunSpec& run) { return run.logs / (role.name + ".log"); }

// `open` keeps the descriptors that the command borrows.
RoleCommand launch_of(const config::Role& role, const RunSpec& run, std::vector<sys::Fd>& open) {
  RoleCommand launch{.role = role,
                     .command = {.argv = sys::command_words(role.run), .cwd = run.work_dir.folder(role.cwd)},
                     .log = log_of(role, run)};
  launch.command.output = launch.command.error = open.emplace_back(sys::open_for_writing(launch.log)).get();
  if (role.input.empty()) return launch;
  const sys::Path input = launch.command.cwd / role.input;
  launch.command.input = open.emplace_back(::open(input.c_str(), O_RDONLY | O_CLOEXEC)).get();
  if (open.back()) return launch;
  throw measurement_error(fmt::format("cannot open {} for `stdin`: {}", input.string(), sys::last_error()),
                          "Give a file's path from the command's folder. Files that git ignores are there only if "
                          "`inputs` names them.");
}

Warnings run_filled(const RunSpec& run, uint16_t port, const Launcher& launch) {
  const config::Benchmark& benchmark = run.benchmark;
  const auto step = [&](const char* what, const std::string& command) {
    if (command.empty()) return;
    checkout::ShellStep shell{.what = what,
                              .command = command,
                              .cwd = run.work_dir.folder(benchmark.cwd),
                              .env = benchmark.settings.env,
                              .log = run.logs / "step.log",
                              .timeout = sys::Seconds(*benchmark.settings.timeout)};
    shell.env["WHYSLOW_OUTPUT"] = log_of(benchmark.roles.back(), run);
    sys::make_folders(shell.cwd);
    run.processes.run_step(shell);
  };
  const auto check_space = [&] {
    sys::require_free_space(run.logs);
    for (const config::Role& role : benchmark.roles) sys::require_free_space(run.work_dir.folder(role.cwd));
  };
  Warnings warnings;
  try {
    step("setup", benchmark.setup);
    std::vector<sys::Fd> open;
    const RoleCommand last = launch_of(benchmark.roles.back(), run, open);
    if (benchmark.is_scenario()) {
      warnings = run_client_server(
          {launch_of(benchmark.roles.front(), run, open), last, benchmark.linked, port, run.polling}, launch);
    } else {
      launch(last);
    }
    check_space();
    step("check", benchmark.check);
  } catch (const Error& error) {
    try {
      step("teardown", benchmark.teardown);
    } catch (const Error&) {
      throw error;  // The first failure is the one to mend.
    }
    check_space();
    if (dynamic_cast<const CaseSkipped*>(&error) != nullptr) throw;
    const auto missing = checkout::remedy_for_missing_file(run.work_dir, benchmark.roles.back().cwd, error);
    throw Error(sys::code_of_failure(error.detail(), error.code()), error.what(), missing.value_or(error.remedy()),
                error.detail());
  }
  step("teardown", benchmark.teardown);
  return warnings;
}

}  // namespace

bool uses_its_folder(const config::Benchmark& benchmark) {
  return !benchmark.setup.empty() || !benchmark.check.empty() || !benchmark.teardown.empty() ||
         benchmark.roles[0].ready.starts_with("file:");
}

Warnings run_once(const RunSpec& run, const Launcher& launch) {
  config::Values values;
  std::optional<sys::PortLease> port;
  if (config::mentions(run.benchmark, config::kPort)) values[config::kPort] = std::to_string(port.emplace().number());
  if (run.benchmark.case_name) values[config::kCase] = *run.benchmark.case_name;
  const config::Benchmark benchmark = values.empty() ? run.benchmark : config::filled(run.benchmark, values);

  Warnings warnings;
  const auto work = [&] {
    warnings =
        run_filled({benchmark, run.work_dir, run.logs, run.polling, run.processes}, port ? port->number() : 0, launch);
  };
  if (run.work_dir.guard == nullptr) {
    work();
  } else {
    if (uses_its_folder(benchmark)) run.work_dir.guard->expect_writes_of(benchmark.name);
    run.work_dir.guard->run(benchmark.name, work);
  }
  return warnings;
}

}  // namespace whyslow::run
