#include "commands/setup/init.h"

#include <fmt/core.h>

#include "base/encodings.h"
#include "base/error.h"
#include "base/text.h"
#include "commands/setup/project_guess.h"
#include "config/load.h"

namespace whyslow::commands {

results::StartingConfig write_starting_config(const sys::Path& folder, IfPresent if_present) {
  const sys::Path file = (folder / config::kFileName).lexically_normal();
  if (if_present == IfPresent::kRefuse && std::filesystem::exists(file))
    throw input_error(file.string() + " already exists", "Edit it, or replace it with --force.");
  const ProjectGuess guess = guess_project(folder);
  const bool complete = !guess.program.empty() || !guess.harness.empty();
  const sys::Path program = guess.program.empty() ? "app" : guess.program;
  std::string text;
  if (!guess.build.empty()) {
    text += "# Runs in a checkout of each side. Debug information (-g) is what gives source lines.\n";
    text += fmt::format("build = {}\n", double_quoted(guess.build));
  }
  text += "# inputs = [\"data/big.json\"]  # ignored by git, but needed on both sides\n\n[[benchmark]]\n";
  text += fmt::format("name = {}\n", double_quoted(guess.harness.empty() ? program.filename().string() : "{case}"));
  if (!guess.harness.empty()) text += fmt::format("harness = {}\n", double_quoted(guess.harness));
  if (!guess.run.empty()) text += fmt::format("run = {}\n", double_quoted(guess.run));
  if (guess.harness != "criterion")
    text += fmt::format("run = {}\n",
                        double_quoted(shell_quote((program.has_parent_path() ? program : "." / program).string())));
  if (guess.harness.empty()) text += "# region = \"parse\"  # count only inside this function\n";
  text += "# limit = { instructions = \"0.2%\" }\n";
  sys::write_file(file, text);
  return {file, guess.build_system, text, complete};
}

}  // namespace whyslow::commands
