#pragma once

#include "diff/match/ledger.h"

namespace whyslow::diff {

// Cancels cost that moved between a function and its caller where no debug information says so:
// code that was extracted or merged by hand, or inlined in a profile without inlined frames.
// Whatever does not cancel stays with the one of the two that changed more.
void cancel_moved_cost(Ledger& ledger);

}  // namespace whyslow::diff
