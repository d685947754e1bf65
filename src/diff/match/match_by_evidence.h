#pragma once

#include "diff/match/matching.h"

namespace whyslow::diff {

// Pairs renamed and moved functions. A pair needs enough evidence, and more than either has with any other.
// It goes in rounds, since each match is evidence for its callers and callees, and for names that changed alike.
void match_by_evidence(Matching& matching);

}  // namespace whyslow::diff
