#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

namespace whyslow::report {

using Json = nlohmann::ordered_json;

// Keys are only ever added under one schema number.
inline constexpr int kSchema = 1;

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
inline Json or_null(uint32_t line) { return line == 0 ? Json() : Json(line); }
template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// Names come from binaries and foreign files, and need not be valid UTF-8.
inline std::string dump(const Json& json) { return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"; }
inline std::string dump_compactly(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace whyslow::report
