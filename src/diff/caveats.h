#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/warning.h"
#include "diff/diff.h"
#include "profile/profile.h"

namespace whyslow::diff {

// Differences between the two machines or tools, which can show as a change in untouched code.
Warnings differences_in_setting(const profile::Profile& base, const profile::Profile& candidate);
Warnings differences_in_sampling(const profile::Profile& base, const profile::Profile& candidate,
                                 std::string_view event);

// How to get source lines, if the row that changed most is the program's own and has none. Empty otherwise.
// The build command, where known, tells which build system to speak of.
Warnings debug_information_advice(const Diff& diff, const profile::Profile& candidate, std::string_view build_command);

// How to count long copies fairly, if they are what changed most. Empty otherwise.
Warnings bulk_copy_advice(const Diff& diff, const profile::Profile& candidate);

}  // namespace whyslow::diff
