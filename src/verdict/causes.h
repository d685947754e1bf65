// The functions behind a change. Every report takes its causes from here.
#pragma once

#include "verdict/ruling.h"

namespace whyslow::verdict {

using results::Cause;

bool is_repository_path(std::string_view file);
Cause place_of(const diff::Row& row);  // The row's own, whoever asked for the work.
Cause cause_of(const diff::Row& row);

// The functions that carry a rise, or with kImproved a fall, each with what libraries did on its behalf. Largest first,
// and without their kinds.
std::vector<Cause> causes_in(const diff::Diff& diff, Verdict direction);

// None unless the verdict is a change.
std::vector<Cause> causes_of(const Evidence& evidence, const Ruling& ruling);

}  // namespace whyslow::verdict
