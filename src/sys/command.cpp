#include "sys/command.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "base/text.h"

namespace whyslow::sys {
namespace {

bool is_executable_file(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0;
}

// Handles spaces and quotes. Anything that a shell would expand or act on gives up.
std::optional<std::vector<std::string>> plain_words(std::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char c : line) {
    const std::string_view special = quote == '\'' ? "" : quote == '"' ? "$`\\" : "|&;<>()$`\\*?[#~!{\n";
    if (special.find(c) != std::string_view::npos) return std::nullopt;
    if (quote == 0 && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return std::nullopt;
  return words;
}

bool only_a_shell_runs(std::string_view first_word) {
  constexpr std::array<std::string_view, 12> kBuiltIn{".",    ":",      "cd",  "command", "eval",   "exec",
                                                      "exit", "export", "set", "source",  "ulimit", "umask"};
  const size_t equals = first_word.find('=');
  const bool assignment = equals != std::string_view::npos && !contains(first_word.substr(0, equals), "/");
  return assignment || std::ranges::find(kBuiltIn, first_word) != kBuiltIn.end();
}

Environment& secrets() {
  static Environment variables;
  return variables;
}

}  // namespace

Environment own_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::string environment_variable(const char* name) {
  if (const auto secret = secret_variables().find(name); secret != secret_variables().end()) return secret->second;
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void keep_secret(const char* name) {
  char* value = std::getenv(name);
  if (value == nullptr) return;
  secrets()[name] = value;
  // The kernel shows these very bytes in /proc/PID/environ, whatever is unset.
  std::fill_n(value, std::strlen(value), '\0');
  ::unsetenv(name);
}

const Environment& secret_variables() { return secrets(); }

std::optional<Path> find_program(const std::string& name, const Path& cwd) {
  if (contains(name, "/")) return is_executable_file(cwd / name) ? std::optional<Path>(name) : std::nullopt;
  std::string folders = environment_variable("PATH");
  if (std::getenv("PATH") == nullptr) folders = "/usr/local/bin:/usr/bin:/bin";
  for (const std::string_view folder : split(folders, ':')) {
    const Path candidate = Path(folder.empty() ? "." : folder) / name;
    if (is_executable_file(candidate)) return std::filesystem::absolute(candidate);
  }
  return std::nullopt;
}

std::vector<std::string> command_words(std::string_view line) {
  auto words = plain_words(trim(line));
  if (words && !words->empty() && !only_a_shell_runs(words->front())) return *std::move(words);
  return {"/bin/sh", "-c", std::string(line)};
}

}  // namespace whyslow::sys
