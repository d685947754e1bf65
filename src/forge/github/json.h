#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "base/json.h"

namespace whyslow::github {

// Of "2024-01-02T03:04:05Z", in seconds since 1970. 0 for anything else.
int64_t time_in(JsonValue value);
inline int64_t number_in(JsonValue value) { return value.integer().value_or(0); }

using Fields = std::vector<std::pair<std::string, std::string>>;
// A JSON object of strings. Empty ones are left out.
std::string json_object(const Fields& fields);

}  // namespace whyslow::github
