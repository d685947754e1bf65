#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace whyslow {

std::string_view trim(std::string_view text);
// Keeps empty fields; an empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
// Without their ends (LF or CRLF).
std::vector<std::string_view> split_lines(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
// Of ASCII letters. Other bytes stay as they are.
std::string in_lower_case(std::string_view text);
std::string in_upper_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
// What follows the last slash.
std::string_view base_name(std::string_view path);

// `*` is any run of characters and `?` any one. Brackets are plain, because function names hold them.
bool glob_matches(std::string_view pattern, std::string_view text);

size_t edit_distance(std::string_view a, std::string_view b);
// Up to `most` candidates that `word` may have been meant as, nearest first.
std::vector<std::string> near_words(std::string_view word, std::span<const std::string> candidates, size_t most);

// Escapes control characters and invalid UTF-8, so that the text cannot steer a terminal.
std::string printable(std::string_view text);
// Quotes one word for a POSIX shell, where it needs it.
std::string shell_quote(std::string_view word);
std::string shell_join(std::span<const std::string> words);

}  // namespace whyslow
