#pragma once

#include <span>

#include "profile/profile.h"

namespace whyslow::profile {

// The sum of several profiles. Events are joined by name, and facts are kept where all agree.
// Whole stacks survive only if every input has them; otherwise they become call edges.
profile::Profile merge_profiles(std::span<const profile::Profile> profiles);

}  // namespace whyslow::profile
