#include "measure/remedies.h"
#include <fmt/core.h>
#include <re2/re2.h>
#include <csignal>
#include "base/text.h"
#include "sys/command.h"

namespace whyslow::measure {
namespace {

// One of our own variables that the output names, and that the fixed environment lacks.
std::string variable_named_in(std::string_view output) {
  static const RE2 kName(R"(\b([A-Z][A-Z0-9_]{2,})\b)");
  static const RE2 kFixed("HOME|LC_ALL|PATH|PWD|TMPDIR");
  const sys::Environment ours = sys::own_environment();
  re2::StringPiece rest(output.data(), output.size());
  for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) {
    if (ours.contains(name) && !RE2::FullMatch(name, kFixed)) return name;
  }
  return {};
}

}  // namespace

std::string remedy_for_failure(const sys::ExitStatus& status, std::string_view output) {
  constexpr int kNotFound = 127;
  if (const std::string name = variable_named_in(output); !name.empty())
    return fmt::format("It names {}, which measured programs do not get unless it is in pass_env or env.", name);
  if (status.code == kNotFound) {
    return "A command or library was not found. Measured programs get a fixed PATH and few variables: name what "
           "they need in pass_env or env.";
  }
  if (status.signal == SIGPIPE)
    return "What read its output stopped early, as `head` does. Send the output to a file or to /dev/null.";
  if (status.signal == SIGKILL)
    return "Something killed it, perhaps for lack of memory. Lower --jobs, or give it less to do.";
  if (status.signal != 0) return "It crashed. Run it by itself, or in a debugger, to see where.";
  if (!trim(output).empty()) return "Only a run that succeeds is measured. See what it printed.";
  return "Only a run that succeeds is measured. Run it by itself, and then under `env -i`: if only that fails, name "
         "the variable that it needs in pass_env or env.";
}

}  // namespace whyslow::measure
