#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sys/files.h"

namespace whyslow::sys {

using Environment = std::map<std::string, std::string>;

// A program to start. The descriptors are borrowed, and must stay open until it has started.
struct Command {
  static constexpr int kNull = -1;

  std::vector<std::string> argv;
  Path cwd;                        // Empty: ours.
  std::optional<Environment> env;  // Unset: ours.
  int input = kNull;
  int output = kNull;
  int error = kNull;
  // Stays in our process group, so that it may read the terminal.
  bool foreground = false;
};

Environment own_environment();
// Empty where unset.
std::string environment_variable(const char* name);
// Takes a variable out of the environment, so that no child inherits it or finds it under /proc. Only
// environment_variable() and the function below still know it. Call it before any thread starts.
void keep_secret(const char* name);
const Environment& secret_variables();

// A name with a slash is looked for from `cwd` and returned as it is; any other on our own PATH.
std::optional<Path> find_program(const std::string& name, const Path& cwd = {});

// The words of a command line that needs no shell, so that none is measured; otherwise /bin/sh -c LINE.
std::vector<std::string> command_words(std::string_view line);

}  // namespace whyslow::sys
