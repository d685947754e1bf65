#include "formats/common/trace_fields.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/words.h"

namespace whyslow::formats {
namespace {

// Empty if the word does not start a field.
std::string_view field_name(std::string_view word, char separator) {
  const size_t end = word.find(separator);
  if (end == 0 || end == std::string_view::npos || is_digit(word.front())) return {};
  if (separator == ':' && end + 1 != word.size()) return {};
  const auto is_name_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return std::ranges::all_of(word.substr(0, end), is_name_letter) ? word.substr(0, end) : std::string_view();
}

profile::Label field_label(std::string_view name, std::string_view value, profile::Builder& builder) {
  value = trim(value);
  if (value.ends_with("==>")) value = trim(value.substr(0, value.size() - 3));
  // A number may be followed by its unit, as in "runtime=120 [ns]".
  if (const auto number = parse_field_number(value.substr(0, value.find(" ["))))
    return {builder.string(name), {}, *number};
  if (value.ends_with(',')) value.remove_suffix(1);
  if (value.size() > 2 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
  return {builder.string(name), builder.string(value.empty() ? "\"\"" : value)};
}

}  // namespace

std::optional<int64_t> parse_field_number(std::string_view word) {
  if (word.ends_with(',')) word.remove_suffix(1);
  if (const auto number = parse_number<int64_t>(word)) return number;
  const auto bits = word.starts_with("0x") ? parse_hex(word.substr(2)) : parse_number<uint64_t>(word);
  return bits ? std::optional(static_cast<int64_t>(*bits)) : std::nullopt;
}

std::vector<profile::Label> labels_of_trace(std::string_view text, profile::Builder& builder) {
  const char separator = contains(text, "=") ? '=' : ':';
  std::vector<profile::Label> labels;
  std::string_view name;
  // A value may hold spaces, so it lasts until the next name.
  const auto close_field = [&](const char* end) {
    if (name.empty()) return;
    const profile::Label label = field_label(name, {name.end() + 1, end}, builder);
    if (std::ranges::find(labels, label.key, &profile::Label::key) == labels.end()) labels.push_back(label);
  };
  std::string_view rest = text;
  bool in_quotes = false;
  for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest)) {
    const std::string_view next = in_quotes ? std::string_view() : field_name(word, separator);
    in_quotes ^= std::ranges::count(word, '"') % 2 != 0;
    if (next.empty()) continue;
    close_field(word.data());
    name = next;
  }
  close_field(text.end());
  return labels;
}

}  // namespace whyslow::formats
