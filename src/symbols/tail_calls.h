// A function that ends by jumping to another leaves no frame, so an unwinder goes from the other straight to its
// caller. The caller's instruction still names the function that it called, and that one's code has the jump.
#pragma once

#include <optional>
#include <vector>

#include "symbols/object_file.h"

namespace whyslow::symbols {

// The jumps, in order, that lead from the direct call which holds the address `call` to the address `callee`. That is
// unset if it lies in another file. Empty if the call went straight there, or if nothing shows the way.
std::vector<uint64_t> tail_calls_between(const ObjectFile& object, uint64_t call, std::optional<uint64_t> callee);

}  // namespace whyslow::symbols
