#include "formats/common/text_input.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "formats/common/text_encoding.h"

namespace whyslow::formats {
namespace {

// Also the end-of-file mark of DOS.
std::string_view without_margins(std::string_view line) {
  const auto blank = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r') || letter == 0x1a; };
  while (!line.empty() && blank(line.back())) line.remove_suffix(1);
  while (!line.empty() && blank(line.front())) line.remove_prefix(1);
  return line;
}

}  // namespace

bool is_fence(std::string_view line) {
  if (!line.starts_with("```") && !line.starts_with("~~~")) return false;
  const size_t language = line.find_first_not_of(line.front());
  return language == std::string_view::npos || !contains(line.substr(language), line.substr(0, 1));
}

bool is_prompt(std::string_view line) {
  static const RE2 pattern(R"((?:\(\S+\) )?(?:\[?[\w.-]+@[\w.-]+[: ][^$#%]*|PS [^>]*>|)(?:[$#%>]|\xe2\x9d\xaf)(?: .*)?)"
                           R"(|PS [^>]*>.*|##\[\w+\].*|</\w+>)",
                           RE2::Latin1);
  return RE2::FullMatch(re2::StringPiece(line.data(), line.size()), pattern);
}

TextInput::TextInput(sys::ByteStream input) : input_(as_utf8(std::move(input))) { read_head(); }

// Everything that is buffered, which includes the end of the line that `offset` lies in, if it has one.
std::string_view TextInput::peek_through_line_at(size_t offset) {
  for (size_t wanted = offset + 1;;) {
    const std::string_view bytes = input_.peek(wanted);
    const size_t end = std::min(bytes.find(separator_, offset), bytes.size());
    if (end > offset + kMaxLineSize) {
      const auto earlier = static_cast<size_t>(std::count(bytes.begin(), bytes.begin() + offset, separator_));
      throw input_error(fmt::format("{}: line {}: the line is longer than the limit of {} MiB", name(),
                                    line_number_ + earlier + 1, kMaxLineSize >> 20),
                        "Check that the file is a profile, and that it kept its line breaks.");
    }
    if (end < bytes.size() || bytes.size() < wanted) return bytes;
    wanted = std::min(2 * bytes.size(), offset + kMaxLineSize + 1);
  }
}

void TextInput::read_head() {
  // One LF may be an editor's addition to a file with the line ends of classic Mac OS.
  const std::string_view start = without_margins(input_.peek(kHeadSize).substr(0, kHeadSize));
  if (!contains(start, "\n") && contains(start, "\r")) separator_ = '\r';

  std::string_view bytes = peek_through_line_at(kHeadSize);
  head_ = split(bytes.substr(0, bytes.find(separator_, kHeadSize)), separator_);
  cleaner_ = LineCleaner(head_);
  careful_ = cleaner_.has_work();
  // Cleaning never lengthens a line, so the views stay valid.
  head_text_.reserve(careful_ ? bytes.size() : 0);
  for (std::string_view& line : head_) {
    line = without_margins(cleaner_.clean(line, scratch_));
    if (!careful_) continue;
    head_text_ += line;
    line = std::string_view(head_text_).substr(head_text_.size() - line.size());
  }
}

void TextInput::start_at(size_t index) {
  if (index > 0) head_ = {};
  constexpr size_t kKept = 1000;
  bool was_in_block = false;
  for (std::string_view skipped; line_number_ < index && next(skipped);) {
    if (std::exchange(was_in_block, in_block_) != in_block_) preamble_.clear();
    if (preamble_.size() == kKept) preamble_.pop_front();
    preamble_.emplace_back(skipped);
  }
  hides_prose_ = in_block_;
}

bool TextInput::next_after_refill(std::string_view& line) {
  input_.skip(peeked_ - static_cast<size_t>(end_ - next_));
  const std::string_view bytes = peek_through_line_at(0);
  if (bytes.find(separator_) != std::string_view::npos) {
    peeked_ = bytes.size();
    next_ = bytes.data();
    end_ = next_ + bytes.size();
    return next(line);
  }
  peeked_ = 0;
  next_ = end_ = kNothing.data();
  if (bytes.empty()) return false;
  last_line_.assign(bytes).append(kNothing.data(), kNothing.size());
  input_.skip(bytes.size());
  unterminated_ = true;
  ++line_number_;
  line = tidy({last_line_.data(), bytes.size()});
  return true;
}

std::string_view TextInput::tidy(std::string_view raw) {
  const std::string_view line = without_margins(cleaner_.clean(raw, scratch_));
  if (is_fence(line)) {
    in_block_ = !in_block_;
    interrupted_ |= hides_prose_;
    careful_ = cleaner_.has_work() || (hides_prose_ && !in_block_);
    return "";
  }
  return hides_prose_ && !in_block_ ? "" : line;
}

Error TextInput::error(std::string_view cause, std::string_view line) const {
  constexpr size_t kQuoted = 160;
  return input_error(
      fmt::format(
          "{}: line {}: {}{}", name(), line_number_, cause,
          unterminated_ && line_number_ > 1 ? "; the file ends in the middle of this line, so it looks cut off" : ""),
      "Get the file again from the tool that wrote it, whole and unchanged.",
      printable(line.substr(0, kQuoted)) + (line.size() > kQuoted ? "..." : ""));
}

void TextInput::reject(std::string_view cause, std::string_view line) {
  if (rejected_ || is_prompt(line)) return;
  rejected_ = error(cause, line);
  interrupted_ = true;
}

void TextInput::resume() {
  if (rejected_) throw Error(*rejected_);
  if (warnings_.empty()) {
    warnings_.add(WarningCode::kAmbiguousInput,
                  fmt::format("{}: line {}: another Markdown block starts, and its costs were added to the "
                              "first's. To compare the two, save each to a file.",
                              name(), line_number_));
  }
  interrupted_ = false;
}

void TextInput::doubt_if_unterminated() {
  if (!unterminated_ || rejected_) return;
  warnings_.add(
      WarningCode::kCutOff,
      fmt::format("{}: line {} has no line end, so the file may be cut off, and cost may be missing. If it is "
                  "whole, end that line.",
                  name(), line_number_));
}

Warnings TextInput::warnings() const {
  Warnings all = warnings_;
  if (rejected_)
    all.add(WarningCode::kCutOff, fmt::format("{}. Any cost from there on is missing.", rejected_->what()));
  return all;
}

}  // namespace whyslow::formats
