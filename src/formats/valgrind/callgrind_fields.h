#pragma once

#include <bit>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace whyslow::formats {

// The numbers of one line, from left to right. Nearly all of a large file's time is spent here, so it relies on
// TextInput's promise about the bytes after the line.
class CallgrindFields {
 public:
  explicit CallgrindFields(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) {
    skip_spaces();
  }

  bool done() const { return next_ == end_; }
  bool too_large() const { return too_large_; }

  // The number of "(12)", which stands for a name.
  bool bracketed(uint64_t& value) {
    if (done() || *next_ != '(') return false;
    ++next_;
    if (!number(value) || done() || *next_ != ')') return false;
    ++next_;
    return true;
  }
  std::string_view rest() const { return {next_, end_}; }

  // Absolute, +n, -n or *, which is the same as before. The kinds come in no order, so this avoids branching on them.
  [[gnu::always_inline]] bool position(uint64_t& value) {
    const char sign = *next_;
    const bool relative = static_cast<unsigned char>(sign - '*') <= '-' - '*' && sign != ',';
    next_ += static_cast<int>(relative);
    uint64_t amount = 0;
    const bool has_number = number(amount);
    const uint64_t negate = 0 - static_cast<uint64_t>(sign == '-');
    value = (value & (0 - static_cast<uint64_t>(relative))) + ((amount ^ negate) - negate);
    return has_number != (sign == '*') && end_field();
  }

  // Negative in differences. Old cachegrind writes zero as a dot.
  [[gnu::always_inline]] bool cost(int64_t& value) {
    const bool negative = *next_ == '-';
    next_ += negative ? 1 : 0;
    uint64_t amount = 0;
    if (!number(amount)) {
      if (negative || too_large_ || *next_ != '.') return false;
      ++next_;
    }
    too_large_ = amount > INT64_MAX;
    value = static_cast<int64_t>(negative ? 0 - amount : amount);
    return !too_large_ && end_field();
  }

 private:
  // Up to seven digits are found and converted as one word.
  [[gnu::always_inline]] bool number(uint64_t& value) {
    uint64_t word = 0;
    std::memcpy(&word, next_, sizeof word);
    if constexpr (std::endian::native == std::endian::big) word = __builtin_bswap64(word);
    word ^= 0x3030303030303030;
    const uint64_t not_digits = (((word & 0x7f7f7f7f7f7f7f7f) + 0x7676767676767676) | word) & 0x8080808080808080;
    if (not_digits == 0) return long_number(next_, 10, value);
    const int digits = std::countr_zero(not_digits) / 8;
    if (next_[digits] == 'x' && digits == 1 && *next_ == '0') return long_number(next_ + 2, 16, value);
    next_ += digits;
    word = word << (56 - 8 * digits) << 8;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    value = (word * 10000 + (word >> 32)) & 0xffffffff;
    return digits != 0;
  }

  [[gnu::always_inline]] bool long_number(const char* start, int base, uint64_t& value) {
    const Parsed parsed = parse(start, end_, base);
    if (parsed.end == nullptr) too_large_ = start != end_ && std::isxdigit(static_cast<unsigned char>(*start)) != 0;
    next_ = parsed.end != nullptr ? parsed.end : start;
    value = parsed.value;
    return parsed.end != nullptr;
  }

  // Apart, and by value, so that this object can stay in registers.
  struct Parsed {
    const char* end;
    uint64_t value;
  };
  [[gnu::noinline]] static Parsed parse(const char* start, const char* end, int base) {
    uint64_t value = 0;
    const auto result = std::from_chars(start, end, value, base);
    return {result.ec == std::errc() ? result.ptr : nullptr, value};
  }

  [[gnu::always_inline]] bool end_field() {
    if (done()) return true;
    if (*next_ != ' ' && *next_ != '\t') return false;
    ++next_;
    skip_spaces();
    return true;
  }

  void skip_spaces() {
    while (*next_ <= ' ' && next_ != end_ && (*next_ == ' ' || *next_ == '\t')) ++next_;
  }

  const char* next_;
  const char* end_;
  bool too_large_ = false;
};

}  // namespace whyslow::formats
