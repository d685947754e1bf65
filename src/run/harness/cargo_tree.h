#pragma once

#include "run/harness/cargo.h"
#include "sys/command.h"

// What Cargo would tell of a tree, read from its files, since a machine that only measures may have no Cargo.
namespace whyslow::run {

// The `[env]` of the configuration files that apply in `folder`.
sys::Environment cargo_environment(const sys::Path& folder);

// The optimised programs that were built in the workspace around `folder`, wherever it then was. All are of the kind
// "bench".
std::vector<CargoTarget> executables_in_tree(const sys::Path& folder);

}  // namespace whyslow::run
