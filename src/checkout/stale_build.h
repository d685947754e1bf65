#pragma once

#include <string>
#include <vector>

#include "git/checkout.h"

namespace whyslow::checkout {

// Whether the commands, run again over what they left in `root`, could miss one of the checkout's changes.
bool build_may_miss(const git::CheckedOut& checkout, const std::vector<std::string>& builds, const sys::Path& root);

}  // namespace whyslow::checkout
