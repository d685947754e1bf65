#include "formats/common/json_text.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace whyslow::formats::json_text {

void add_string(std::string& out, std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\'; };
  out += '"';
  if (std::ranges::all_of(text, is_plain)) {
    out += text;
  } else {
    for (const char letter : printable(text)) {
      if (letter == '"' || letter == '\\') out += '\\';
      out += letter >= 0 && letter < ' ' ? ' ' : letter;
    }
  }
  out += '"';
}

std::string quote(std::string_view text) {
  std::string out;
  add_string(out, text);
  return out;
}

void add_constant_column(std::string& out, std::string_view key, size_t count, std::string_view value) {
  add_column(out, key, std::views::iota(size_t{0}, count), [value](std::string& to, size_t) { to += value; });
}

}  // namespace whyslow::formats::json_text
