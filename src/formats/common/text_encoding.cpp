#include "formats/common/text_encoding.h"

#include <fmt/core.h>

#include <array>
#include <optional>

#include "base/error.h"

namespace whyslow::formats {
namespace {

struct WideEncoding {
  size_t width;
  bool big_endian;

  char32_t unit_at(std::string_view bytes, size_t at) const {
    char32_t unit = 0;
    for (size_t index = 0; index < width; ++index) {
      unit = unit << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? index : width - 1 - index)]);
    }
    return unit;
  }
};

// UTF-32 is tried first, because its little-endian mark starts with UTF-16's.
std::optional<WideEncoding> wide_encoding_of(std::string_view head) {
  for (const WideEncoding encoding : std::array<WideEncoding, 4>{{{4, false}, {4, true}, {2, false}, {2, true}}}) {
    const size_t units = head.size() / encoding.width;
    if (units > 0 && encoding.unit_at(head, 0) == 0xfeff) return encoding;
    size_t ascii = 0;
    for (size_t index = 0; index < units; ++index) {
      const char32_t unit = encoding.unit_at(head, index * encoding.width);
      ascii += unit >= '\t' && unit < 0x7f ? 1 : 0;
    }
    if (units >= 3 && 4 * ascii > 3 * units) return encoding;
  }
  return std::nullopt;
}

char* put_utf8(char* out, char32_t point) {
  const int trailing = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  constexpr std::array<char32_t, 4> kLead{0x00, 0xc0, 0xe0, 0xf0};
  *out++ = static_cast<char>(kLead[trailing] | point >> (6 * trailing));
  for (int left = trailing - 1; left >= 0; --left) *out++ = static_cast<char>(0x80 | (point >> (6 * left) & 0x3f));
  return out;
}

// Not iconv, whose converters are loadable modules that slim containers leave out.
class WideTextSource : public sys::ByteSource {
 public:
  WideTextSource(sys::ByteStream wide, WideEncoding encoding) : wide_(std::move(wide)), encoding_(encoding) {}

  size_t read(std::span<char> into) override {
    constexpr size_t kLongestCharacter = 4;
    char* out = into.data();
    while (out + kLongestCharacter <= into.data() + into.size()) {
      const std::string_view bytes = wide_.peek(kLongestCharacter);
      // A shell or an editor may have added a line end of one byte.
      if (bytes.empty() || bytes == "\n") break;
      if (bytes.size() < encoding_.width) fail("is cut off in the middle of a character");
      char32_t point = encoding_.unit_at(bytes, 0);
      size_t size = encoding_.width;
      if (size == 2 && (point & 0xfc00) == 0xd800 && bytes.size() >= 4) {
        if (const char32_t low = encoding_.unit_at(bytes, 2); (low & 0xfc00) == 0xdc00) {
          point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
          size = 4;
        }
      }
      if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) fail("holds an invalid character");
      out = put_utf8(out, point);
      wide_.skip(size);
    }
    return static_cast<size_t>(out - into.data());
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw input_error(
        fmt::format("{}: byte {}: the UTF-{} text {}", wide_.name(), wide_.offset(), 8 * encoding_.width, cause),
        "Copy the file again. PowerShell's > turns binary files into text that cannot be restored.");
  }

  sys::ByteStream wide_;
  WideEncoding encoding_;
};

}  // namespace

sys::ByteStream as_utf8(sys::ByteStream input) {
  constexpr size_t kSample = 256;
  const auto encoding = wide_encoding_of(input.peek(kSample).substr(0, kSample));
  if (!encoding) return input;
  std::string name = input.name();
  return {std::make_unique<WideTextSource>(std::move(input), *encoding), std::move(name)};
}

}  // namespace whyslow::formats
