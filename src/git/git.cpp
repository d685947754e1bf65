#include "git/git.h"

#include "base/error.h"
#include "base/text.h"

namespace whyslow::git {

sys::Environment environment_without_git() {
  sys::Environment variables = sys::own_environment();
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_PREFIX"}) {
    variables.erase(name);
  }
  return variables;
}

Git::Git(sys::Path cwd, std::vector<std::string> options, const sys::Environment& variables)
    : command_{.argv = {"git", "--no-optional-locks"}, .cwd = std::move(cwd), .env = environment_without_git()} {
  command_.argv.insert(command_.argv.end(), options.begin(), options.end());
  // A credential helper may need them to fetch.
  command_.env->insert(sys::secret_variables().begin(), sys::secret_variables().end());
  (*command_.env)["GIT_TERMINAL_PROMPT"] = "0";
  (*command_.env)["LC_ALL"] = "C";
  for (const auto& [name, value] : variables) (*command_.env)[name] = value;
}

sys::Captured Git::attempt(const std::vector<std::string>& arguments, std::string_view input) const {
  sys::Command command = command_;
  command.argv.insert(command.argv.end(), arguments.begin(), arguments.end());
  return sys::capture(std::move(command), input);
}

std::string Git::run(const std::vector<std::string>& arguments, std::string_view input) const {
  sys::Captured result = attempt(arguments, input);
  if (result.status.succeeded()) return std::move(result.output);
  throw measurement_error("git " + shell_join(arguments) + " " + result.status.describe(),
                          "See what git says above. `--clean` starts from fresh checkouts.", result.error);
}

std::optional<std::string> Git::ask(const std::vector<std::string>& arguments) const {
  sys::Captured result = attempt(arguments);
  if (!result.status.succeeded()) return std::nullopt;
  if (result.output.ends_with('\n')) result.output.pop_back();
  return std::move(result.output);
}

std::vector<std::string> Git::list(const std::vector<std::string>& arguments) const {
  const std::string output = run(arguments);
  std::vector<std::string> items;
  for (const std::string_view item : split(output, '\0')) {
    if (!item.empty()) items.emplace_back(item);
  }
  return items;
}

}  // namespace whyslow::git
