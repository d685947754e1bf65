#pragma once

#include <string>

#include "sys/files.h"

namespace whyslow::commands {

// What the files of a project say about building and running it.
struct ProjectGuess {
  std::string build_system;  // Empty if none was recognised.
  std::string build = "cc -O2 -g -o app *.c";
  sys::Path program;  // From the project's folder. Empty if none was found, or the harness finds it.
  std::string harness;
  std::string run;  // For a harness that finds the program, if its default command will not do.
};

ProjectGuess guess_project(const sys::Path& folder);

}  // namespace whyslow::commands
