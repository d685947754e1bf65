#pragma once

#include "sys/files.h"

namespace whyslow::git {

enum class Listing { kTracked, kNotIgnored };

// The innermost work tree that holds this real path. Empty if none does.
sys::Path work_tree_around(const sys::Path& path);
// Whether its work tree lists the file. From any thread; git is asked once for each state of the index.
bool is_listed(const sys::Path& file, Listing listing);

}  // namespace whyslow::git
