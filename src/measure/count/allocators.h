#pragma once

#include <optional>
#include <string_view>

#include "protocol.h"

namespace whyslow::measure {

// What a function does, if its symbol is that of a well-known allocator's entry point.
std::optional<protocol::AllocatorRole> known_allocator(std::string_view symbol);

}  // namespace whyslow::measure
