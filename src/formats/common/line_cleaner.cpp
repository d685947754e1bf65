#include "formats/common/line_cleaner.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/encodings.h"
#include "base/text.h"
#include "sys/byte_stream.h"

namespace whyslow::formats {
namespace {

constexpr std::string_view kHardSpace = "\xc2\xa0";

// Clock times, as CI systems and `ts` put them before a line. Each form is at least five characters long.
size_t timestamp_size(std::string_view line) {
  static const RE2 pattern(R"((?:[^\t]*\t[^\t]*\t(?:\xef\xbb\xbf)?)?)"  // The job and step of `gh run view --log`.
                           R"([\[(]?(?:\d{4}[-/]\d\d[-/]\d\d[T _]|(?:\w{3},? )?(?:\d\d? \w{3} \d{4}|\w{3} +\d\d?) )?)"
                           R"(\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d| UTC| GMT| [AP]M)?[\])]?:?)"
                           R"((?: [0-9a-f]{2}[OE]\+?)?(?: \|)?(?:[ \t]|$))"  // GitLab's stream number.
                           R"(|\[ *\d+\.\d{3,}s?\](?: |$))"                  // Seconds since the start.
                           R"(|#\d+ \d+\.\d+(?: |$))",                       // docker build.
                           RE2::Latin1);
  if (line.size() < 5 || !(contains(line, ":") || contains(line, "."))) return 0;
  re2::StringPiece rest(line.data(), line.size());
  return RE2::Consume(&rest, pattern) ? line.size() - rest.size() : 0;
}

size_t quote_size(std::string_view line) { return line.starts_with("> ") ? 2 : line.starts_with('>') ? 1 : 0; }

void strip_colours(std::string& line) {
  static const RE2 pattern(R"(\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]_][^\x07\x1b]*(?:\x07|\x1b\\)|\(B))", RE2::Latin1);
  if (contains(line, "\x1b")) RE2::GlobalReplace(&line, pattern, "");
}

void strip_html(std::string& line) {
  static const RE2 tag(R"((?i)</?(?:pre|code|span|div|p|br|b|h\d|html|body|details|summary)(?: [^<>]*)?/?>)",
                       RE2::Latin1);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kEntities{{{"&lt;", "<"},
                                                                                    {"&gt;", ">"},
                                                                                    {"&quot;", "\""},
                                                                                    {"&#39;", "'"},
                                                                                    {"&#x27;", "'"},
                                                                                    {"&#x2F;", "/"},
                                                                                    {"&nbsp;", " "},
                                                                                    {"&amp;", "&"}}};
  if (contains(line, "<")) RE2::GlobalReplace(&line, tag, "");
  if (!contains(line, "&")) return;
  for (const auto& [entity, letter] : kEntities) line = replace_all(line, entity, letter);
}

// Whether most of the first lines, as cleaned so far, have a prefix.
bool mostly_prefixed(std::span<const std::string_view> head, const LineCleaner& cleaner,
                     size_t (*prefix_size)(std::string_view)) {
  constexpr size_t kEnough = 200;
  size_t seen = 0;
  size_t prefixed = 0;
  std::string scratch;
  for (const std::string_view raw : head.first(std::min(head.size(), kEnough))) {
    const std::string_view line = cleaner.clean(raw, scratch);
    seen += line.empty() ? 0 : 1;
    prefixed += prefix_size(line) > 0 ? 1 : 0;
  }
  return 2 * prefixed > seen;
}

}  // namespace

LineCleaner::LineCleaner(std::span<const std::string_view> head) {
  if (head.empty()) return;
  // The lines lie end to end.
  const std::string_view text(head.front().begin(), head.back().end());
  colours_ = contains(text, "\x1b");
  hard_spaces_ = contains(text, kHardSpace);
  html_ = contains(text, "<pre>") || contains(text, "<pre class=") || contains(text, "<pre style=");
  timestamps_ = mostly_prefixed(head, *this, timestamp_size);
  quoted_ = mostly_prefixed(head, *this, quote_size);
}

std::string_view LineCleaner::clean(std::string_view line, std::string& scratch) const {
  // On any line, since files get concatenated.
  line = without_byte_order_mark(line);
  if (colours_ || hard_spaces_ || html_) {
    scratch = hard_spaces_ ? replace_all(line, kHardSpace, " ") : line;
    if (colours_) strip_colours(scratch);
    if (html_) strip_html(scratch);
    scratch.append(sys::ByteStream::kPadding, '\0');
    line = {scratch.data(), scratch.size() - sys::ByteStream::kPadding};
  }
  if (timestamps_) line.remove_prefix(timestamp_size(line));
  if (quoted_) line.remove_prefix(quote_size(line));
  return line;
}

}  // namespace whyslow::formats
