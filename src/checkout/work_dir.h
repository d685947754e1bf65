#pragma once

#include <functional>

#include "results/results.h"
#include "sys/files.h"

namespace whyslow::checkout {

class TreeGuard;

// Where one side's commands run.
struct WorkDir {
  sys::Path project;  // The folder that commands start in.
  sys::Path root;     // Of its tree; empty for a bare command.
  // Both are set for a checkout, and neither for a folder of the user's.
  TreeGuard* guard = nullptr;
  sys::Path work_tree;  // The root of the user's own.

  sys::Path folder(const std::string& cwd) const { return cwd.empty() ? project : (project / cwd).lexically_normal(); }
};

// One side of a suite.
struct BuiltRevision {
  results::Source source;
  WorkDir work_dir;
  std::string build;                                // The command for the whole suite; may be empty.
  std::function<void(const std::string&)> builder;  // Unset for a tree that is already built.
};

}  // namespace whyslow::checkout
