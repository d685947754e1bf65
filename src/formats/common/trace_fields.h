#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "profile/builder.h"

namespace whyslow::formats {

// The fields of a tracepoint as perf prints them: "(7f5de32c2f80) size=0x18", or "fd: 0x01, count: 0x3b".
std::vector<profile::Label> labels_of_trace(std::string_view text, profile::Builder& builder);
// Decimal, or hex after 0x.
std::optional<int64_t> parse_field_number(std::string_view word);

}  // namespace whyslow::formats
