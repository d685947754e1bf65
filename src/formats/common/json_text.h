#pragma once

#include <array>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

// Appends JSON to a string, for documents of millions of numbers.
namespace whyslow::formats::json_text {

inline void add_number(std::string& out, int64_t value) {
  std::array<char, 24> digits;
  out.append(digits.data(),
             static_cast<size_t>(std::to_chars(digits.begin(), digits.end(), value).ptr - digits.data()));
}

// A negative one is null.
inline void add_index(std::string& out, int64_t index) {
  if (index < 0) {
    out += "null";
  } else {
    add_number(out, index);
  }
}

// Control characters and invalid UTF-8 are spelt out, as printable() does.
void add_string(std::string& out, std::string_view text);
std::string quote(std::string_view text);

// `"key":[...],` with add(out, element) for each element.
template <class Range, class Add>
void add_column(std::string& out, std::string_view key, const Range& elements, Add add) {
  add_string(out, key);
  out += ":[";
  for (const auto& element : elements) {
    add(out, element);
    out += ',';
  }
  if (out.back() == ',') out.pop_back();
  out += "],";
}

// Likewise, with `count` times the same value.
void add_constant_column(std::string& out, std::string_view key, size_t count, std::string_view value);

}  // namespace whyslow::formats::json_text
