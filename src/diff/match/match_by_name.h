#pragma once

#include "diff/match/matching.h"

// The passes that pair units whose names say that they are one function. Each looks at what is still unmatched.
namespace whyslow::diff {

void match_symbols(Matching& matching);
void fold_configured_groups(Matching& matching, const std::vector<GroupRule>& rules);
void match_steady_names(Matching& matching);
void match_by_rules(Matching& matching, const std::vector<RenameRule>& rules);
// Names that differ in stamps or ordinals. An ordinal counts only when the code or the cost agrees.
void match_normalized_names(Matching& matching);
// Identical code is folded under one of its names, and not always under the same one.
void match_aliases(Matching& matching);
// The last resort: when nothing spoke against it, an equal ordinal is the same function.
void match_remaining_ordinals(Matching& matching);

}  // namespace whyslow::diff
