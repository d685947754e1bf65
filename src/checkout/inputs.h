#pragma once

#include <string>
#include <vector>

#include "sys/files.h"

namespace whyslow::checkout {

// The files and folders that `inputs` names, relative to the repository's root. Patterns are relative to
// `project`. One that matches nothing, or leaves the repository, is an input error.
std::vector<sys::Path> find_inputs(const std::vector<std::string>& patterns, const sys::Path& root,
                                   const sys::Path& project);

// Makes the checkout's copy of an input equal to the work tree's. Nothing outside the checkout is written.
void copy_input(const sys::Path& input, const sys::Path& work_tree, const sys::Path& checkout);

}  // namespace whyslow::checkout
