#pragma once

#include <span>

#include "profile/profile.h"

namespace whyslow::measure {

// Whether a Rust global allocator ran inlined, and never passed a request on to an allocator that can be seen.
// The counts would then miss most allocations. `allocating` are the stacks at which some were seen.
bool allocator_was_inlined(const profile::Profile& profile, std::span<const profile::StackId> allocating);

}  // namespace whyslow::measure
