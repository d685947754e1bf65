#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "base/checked.h"

namespace whyslow::formats {

inline constexpr std::string_view kSpaces = " \t";

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The whole word as a number. One that is too large is an error, since passing over it would lose its cost unseen.
inline std::optional<int64_t> parse_cost(std::string_view word) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc::invalid_argument || end != word.data() + word.size()) return std::nullopt;
  if (error == std::errc::result_out_of_range) throw_overflow();
  return value;
}

// The whole word as a number, without 0x.
inline std::optional<uint64_t> parse_hex(std::string_view word) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, 16);
  return error == std::errc() && end == word.data() + word.size() ? std::optional(value) : std::nullopt;
}

// Takes the first word off `text`. Empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(kSpaces));
  text.remove_prefix(word.size());
  return word;
}

inline std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) words.push_back(word);
  return words;
}

// No name holds one, so it is a sign of damage or of a binary file.
inline bool has_control_character(std::string_view text) {
  // Eight bytes at a time: the subtraction borrows only in a word that has a byte below the space.
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if (((word - ' ' * kOnes) & ~word & 0x80 * kOnes) != 0) break;
  }
  return std::ranges::any_of(text,
                             [](char letter) { return static_cast<unsigned char>(letter) < ' ' && letter != '\t'; });
}

}  // namespace whyslow::formats
