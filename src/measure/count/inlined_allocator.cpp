#include "measure/count/inlined_allocator.h"

#include <algorithm>

#include "base/text.h"
#include "measure/count/allocators.h"

namespace whyslow::measure {

bool allocator_was_inlined(const profile::Profile& profile, std::span<const profile::StackId> allocating) {
  IdVector<profile::FunctionId, bool> is_entry_point;
  for (const profile::Function& function : profile.functions) {
    const std::string_view symbol = profile.text(function.symbol);
    const auto role = contains(symbol, "__rust_") ? known_allocator(symbol) : std::nullopt;
    // Older compilers reach a global allocator through these, and describe only them.
    const bool is_relay = contains(symbol, "__rg_alloc") || contains(symbol, "__rg_realloc");
    is_entry_point.add(is_relay || (role && role->size != 0));
  }
  // Inlined into another entry point, it is still seen.
  const auto in_inlined_copy = [&](profile::LocationId at) {
    bool found = false;
    for (; at && profile.locations[at].inlined_into; at = profile.locations[at].inlined_into) {
      found = found || is_entry_point[profile.locations[at].function];
    }
    return found && !is_entry_point[profile.locations[at].function];
  };
  if (std::ranges::none_of(profile.lines.keys, in_inlined_copy)) return false;
  for (profile::StackId stack : allocating) {
    for (; stack; stack = profile.stacks[stack].parent) {
      if (in_inlined_copy(profile.stacks[stack].call_site)) return false;
    }
  }
  return true;
}

}  // namespace whyslow::measure
