#pragma once

#include "diff/match/ledger.h"

namespace whyslow::diff {

// What an allocator does for one request depends on what its heap looks like by then. One block of another size at
// start-up can send a million later calls down a longer path, and the next harmless edit sends them back.
//
// So where the allocator's code is the same, and a call stack made as many calls of it for as many bytes, any change
// below those calls is placement. Functions whose change is nearly all of that kind are marked. If more than a trifle
// of the calls differ, the program has changed how it allocates, and nothing is. Nor is it
// if the program tunes its allocator, or if the change doubles the whole.
void mark_heap_layout(Ledger& ledger);

}  // namespace whyslow::diff
