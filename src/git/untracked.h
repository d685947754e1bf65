#pragma once

#include <string>
#include <vector>

#include "git/git.h"

namespace whyslow::git {

// Untracked programs and build folders. A build would take them for up to date.
enum class BuildOutput { kKept, kLeftBehind };

// The files, and nested repositories, that git neither tracks nor ignores.
std::vector<std::string> untracked_sources(const Git& git, const sys::Path& work_tree, BuildOutput build_output);

}  // namespace whyslow::git
