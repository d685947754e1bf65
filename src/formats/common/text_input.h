#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/warning.h"
#include "formats/common/line_cleaner.h"
#include "sys/byte_stream.h"

namespace whyslow::formats {

// The first lines of a text, for sniffing.
using TextHead = std::span<const std::string_view>;

// What a shell or a CI job prints around a file.
bool is_prompt(std::string_view line);
// The start or end of a Markdown block.
bool is_fence(std::string_view line);

// The one place that reads text. Whatever its encoding, line ends, log prefixes or Markdown fences, a format sees
// UTF-8 lines without white space at either end.
class TextInput {
 public:
  static constexpr size_t kHeadSize = size_t{1} << 20;
  static constexpr size_t kMaxLineSize = size_t{64} << 20;

  explicit TextInput(sys::ByteStream input);
  TextInput(const TextInput&) = delete;
  TextInput& operator=(const TextInput&) = delete;

  const std::string& name() const { return input_.name(); }
  // Valid until a line is read or passed over.
  TextHead head() const { return head_; }
  // Passes over the lines above head()[index]. If that one is in a Markdown block, text outside blocks reads as blank.
  void start_at(size_t index);
  // The last lines that start_at() passed over, back to any fence.
  const std::deque<std::string>& preamble() const { return preamble_; }

  // The line is valid until the next call, and eight bytes after its end can be read, of which the first is no digit.
  bool next(std::string_view& line) {
    const char* end = find_separator();
    if (end == nullptr) return next_after_refill(line);
    line = {next_, end};
    next_ = end + 1;
    ++line_number_;
    if (careful_ || (!line.empty() && (needs_care(line.front()) || line.back() <= ' '))) line = tidy(line);
    return true;
  }
  size_t line_number() const { return line_number_; }
  // The share of the input that has been read; 0 where its size is unknown.
  double progress() const {
    const uint64_t read = input_.offset() + peeked_ - static_cast<size_t>(end_ - next_);
    return input_.size() == 0 ? 0 : static_cast<double>(read) / static_cast<double>(input_.size());
  }
  // Whether the current line is the last and has no line end.
  bool unterminated() const { return unterminated_; }

  Error error(std::string_view cause, std::string_view line = {}) const;
  // The current line is not of the format. That is an error if data follows, and a warning if it only trails the data.
  void reject(std::string_view cause, std::string_view line);
  // The current line is data.
  void accept() {
    if (interrupted_) resume();
  }
  // The current line is data, in a format that has no total or end mark to show that the file is whole.
  void doubt_if_unterminated();
  // What was passed over. Ask at the end.
  Warnings warnings() const;

 private:
  static constexpr std::array<char, sys::ByteStream::kPadding> kNothing{};

  // White space, a fence or a byte-order mark may start here.
  static bool needs_care(char first) { return static_cast<signed char>(first) <= ' ' || first == '`' || first == '~'; }
  const char* find_separator() const {
#ifdef __SSE2__
    // Most lines of a large profile are so short that a call would cost more than the search.
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(next_));
    const auto found = static_cast<unsigned>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator_))));
    if (found != 0) return next_ + std::countr_zero(found);
#endif
    return static_cast<const char*>(std::memchr(next_, separator_, static_cast<size_t>(end_ - next_)));
  }
  void read_head();
  std::string_view peek_through_line_at(size_t offset);
  bool next_after_refill(std::string_view& line);
  std::string_view tidy(std::string_view raw);
  void resume();

  sys::ByteStream input_;
  char separator_ = '\n';
  LineCleaner cleaner_;
  std::string head_text_;
  std::vector<std::string_view> head_;
  std::deque<std::string> preamble_;

  // The part of the stream's buffer that is yet to be read.
  const char* next_ = kNothing.data();
  const char* end_ = next_;
  size_t peeked_ = 0;
  std::string last_line_;
  std::string scratch_;
  size_t line_number_ = 0;
  bool unterminated_ = false;
  bool careful_ = false;  // Every line needs tidy().

  bool in_block_ = false;
  bool hides_prose_ = false;
  bool interrupted_ = false;  // By a rejected line or by the end of a block.
  std::optional<Error> rejected_;
  Warnings warnings_;
};

}  // namespace whyslow::formats
