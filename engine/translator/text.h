// The little that the engine does with text.
#pragma once

#include <algorithm>
#include <string_view>

#include "core/containers.h"

namespace engine {

// Removes and gives all before the first `separator`, and removes that too.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view taken(text.begin(), std::ranges::find(text, separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

inline bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.size() >= prefix.size() && std::equal(prefix.begin(), prefix.end(), text.begin());
  if (found) text.remove_prefix(prefix.size());
  return found;
}

// Of digits in lower case, with nothing else.
inline uint64_t number_in(std::string_view digits, unsigned base = 10) {
  uint64_t number = 0;
  for (const char digit : digits) number = (number * base) + (digit >= 'a' ? digit - 'a' + 10 : digit - '0');
  return number;
}

// Always ends in a zero. What does not fit is left off.
class Path {
 public:
  static constexpr size_t kLongest = 4095;

  Path() { letters_[0] = '\0'; }
  template <typename... Parts>
  explicit Path(Parts... parts) : Path() {
    (add(parts), ...);
  }

  // These give a negated errno if they fail.
  int64_t read_from_program(Addr text);
  int64_t read_link(const char* link);

  void add(std::string_view text) {
    for (const char letter : text) {
      if (size_ < kLongest) letters_[size_++] = letter;
    }
    letters_[size_] = '\0';
  }
  void add(uint64_t number) {
    if (number >= 10) add(number / 10);
    add(std::string_view(&"0123456789"[number % 10], 1));
  }

  const char* c_str() const { return letters_.data(); }
  std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, kLongest + 1> letters_;
  size_t size_ = 0;
};

Path path_of_descriptor(int descriptor);
// Lives as long as the process.
const char* lasting_copy(std::string_view text);

}  // namespace engine
