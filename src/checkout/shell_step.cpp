#include "checkout/shell_step.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "git/git.h"
#include "sys/disk_space.h"

namespace whyslow::checkout {
namespace {

void run_in_shell(const ShellStep& step, const sys::Fd& output) {
  sys::Environment env = step_environment();
  env["PWD"] = step.cwd;
  for (const auto& [name, value] : step.env) env[name] = value;
  const sys::Fd log = sys::open_for_writing(step.log);
  // With -e, a script of several lines stops at the first that fails.
  sys::Process process({.argv = {"/bin/sh", "-ec", step.command},
                        .cwd = step.cwd,
                        .env = env,
                        .output = output ? output.get() : log.get(),
                        .error = log.get()});
  const auto status = process.wait(step.timeout);
  sys::require_free_space(step.cwd);
  sys::require_free_space(step.log.parent_path());
  if (status && status->succeeded()) return;
  const std::string outcome =
      status ? status->describe() : fmt::format("timed out after {:g} s", step.timeout->count());
  const std::string tail = sys::tail_of_file(step.log, 30);
  throw Error(sys::code_of_failure(tail, step.failure),
              fmt::format("the {} failed: `{}` {}", step.what, replace_all(trim(step.command), "\n", "; "), outcome),
              fmt::format("Fix it, or `{}` in whyslow.toml. It ran in {}. Files that git ignores are there only "
                          "if `inputs` names them.",
                          step.key.empty() ? step.what : step.key, step.cwd.string()),
              tail);
}

}  // namespace

sys::Environment step_environment() {
  sys::Environment env = git::environment_without_git();
  // A shared target folder would mix the two sides up, and an outer make's job server is closed to us.
  for (const char* name : {"CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "MAKEFLAGS", "MFLAGS", "MAKELEVEL"})
    env.erase(name);
  // Set, and not just unset, so that it also overrides Cargo's configuration files. Cargo expands the braces.
  env["CARGO_BUILD_BUILD_DIR"] = "{workspace-root}/target";
  // These only describe the caller's shell.
  for (const char* name : {"_", "PWD", "OLDPWD", "SHLVL"}) env.erase(name);
  return env;
}

void run_step(const ShellStep& step) { run_in_shell(step, {}); }

std::string output_of_step(const ShellStep& step) {
  const sys::Fd output = sys::anonymous_file();
  run_in_shell(step, output);
  return sys::read_from_start(output.get());
}

}  // namespace whyslow::checkout
