#pragma once

#include "diff/lines/line_map.h"
#include "diff/match/ledger.h"

// Uses the inlined frames of the debug information.
namespace whyslow::diff {

// Gives a function the cost of its inlined copies, wherever that cancels a change in its own cost.
void cancel_named_inlining(Ledger& ledger);

// Gives an inlined function a row of its own where it, and not the code around it, is what changed.
void blame_inlined_functions(Ledger& ledger, LineMap& map);

}  // namespace whyslow::diff
