#include <fmt/core.h>

#include "base/text.h"
#include "base/version.h"
#include "cli/command.h"
#include "cli/help.h"

namespace whyslow::cli {
namespace {

constexpr std::string_view kManualStart = R"(.TH WHYSLOW 1 "" "whyslow {}" "User Commands"
.nh
.ad l
.SH NAME
whyslow \- {}
.SH SYNOPSIS
.B whyslow
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
whyslow counts the instructions and allocations of a native program exactly, so it works on a noisy machine,
with no root and no hardware counters.
.PP
In a git repository,
.B whyslow init
writes a
.I whyslow.toml
that says how to build the program and what to run.
After a change,
.B whyslow compare
measures the merge base and the working tree, and prints the cause of any difference.
.SH COMMANDS
Each also takes
.BR \-\-help .
)";

constexpr std::string_view kManualEnd = R"(.SH EXIT STATUS
0 no regression, 1 regression, 2 bad usage or input, 3 could not measure.
.SH FILES
.TP
.I whyslow.toml
The configuration: the nearest one at or above the current folder.
.TP
.I PREFIX/share/whyslow/whyslow.schema.json
Its JSON Schema.
.TP
.I PREFIX/share/doc/whyslow/README.md
The start of the full manual, which covers the configuration, the environment variables and the formats.
.SH SEE ALSO
.BR git (1),
.BR perf (1),
.BR valgrind (1)
)";

// Unescaped, troff may print dashes and quotes as characters that no shell takes.
std::string troff(std::string text) {
  for (const auto& [plain, escaped] : {std::pair("\\", "\\e"), {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}})
    text = replace_all(text, plain, escaped);
  return text.starts_with('.') ? "\\&" + text : text;
}

std::string manual_entry(const FlagUsage& flag) {
  const std::string names = flag.letter.empty() ? flag.name : flag.letter + ", " + flag.name;
  const std::string value = flag.placeholder.empty() ? "" : " \\fI" + troff(flag.placeholder) + "\\fR";
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", troff(names), value, troff(flag.help));
}

}  // namespace

std::string manual_page(std::span<const CommandUsage> usages) {
  std::string page = fmt::format(kManualStart, version(), kPurpose);
  for (const CommandUsage& command : usages) {
    page += fmt::format(".SS \"{}\"\n{}.\n", trim(troff("whyslow " + command.name + " [OPTIONS] " + command.operands)),
                        troff(command.summary));
    if (!command.about_operands.empty()) page += troff(command.about_operands) + "\n";
    for (const FlagUsage& flag : command.flags) {
      if (flag.name != "--help") page += manual_entry(flag);
    }
  }
  return page.append(kManualEnd);
}

}  // namespace whyslow::cli
