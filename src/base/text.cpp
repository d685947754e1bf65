#include "base/text.h"

#include <fmt/core.h>
#include <fmt/ranges.h>
#include <utf8.h>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <ranges>
#include <utility>

namespace whyslow {
namespace {

bool is_control(char32_t point) {
  // Line and paragraph separators, and the marks that reorder the text after them.
  if ((point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069)) return true;
  return point < 0x20 || (point >= 0x7f && point < 0xa0);
}

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == '\n'; }

}  // namespace

std::string_view trim(std::string_view text) { return boost::algorithm::trim_copy_if(text, is_blank); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> fields;
  for (const auto field : std::views::split(text, separator)) fields.emplace_back(field.begin(), field.end());
  return fields;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  auto lines = split(text, '\n');
  if (text.ends_with('\n')) lines.pop_back();
  for (auto& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  boost::algorithm::replace_all_copy(std::back_inserter(result), text, from, to);
  return result;
}

std::string in_lower_case(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

std::string in_upper_case(std::string_view text) {
  return boost::algorithm::to_upper_copy(std::string(text), std::locale::classic());
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return boost::algorithm::iequals(a, b, std::locale::classic());
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool glob_matches(std::string_view pattern, std::string_view text) {
  size_t p = 0;
  size_t t = 0;
  size_t star = std::string_view::npos;
  size_t resume = 0;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      ++p;
      ++t;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

std::vector<std::string> near_words(std::string_view word, std::span<const std::string> candidates, size_t most) {
  const size_t reach = std::max<size_t>(2, word.size() / 3);
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const size_t length_gap = std::max(word.size(), candidate.size()) - std::min(word.size(), candidate.size());
    const size_t distance = length_gap <= reach ? edit_distance(word, candidate) : length_gap;
    if (distance <= reach || (word.size() >= 3 && contains(candidate, word))) ranked.emplace_back(distance, candidate);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> nearest;
  for (auto& [distance, candidate] : ranked) {
    if (nearest.size() < most && (nearest.empty() || nearest.back() != candidate)) {
      nearest.push_back(std::move(candidate));
    }
  }
  return nearest;
}

std::string printable(std::string_view text) {
  std::string result;
  const auto spell_out = [&](std::string_view bytes) {
    for (const char byte : bytes) result += fmt::format("\\x{:02x}", byte & 0xff);
  };
  for (const auto* at = text.begin(); at != text.end();) {
    for (const auto* invalid = utf8::find_invalid(at, text.end()); at != invalid;) {
      const auto* start = at;
      if (is_control(utf8::unchecked::next(at))) {
        spell_out({start, at});
      } else {
        result.append(start, at);
      }
    }
    if (at != text.end()) spell_out({at++, 1});
  }
  return result;
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains("_-+=/.,:@%", {&c, 1});
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + replace_all(word, "'", R"('\'')") + "'";
}

std::string shell_join(std::span<const std::string> words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

}  // namespace whyslow
