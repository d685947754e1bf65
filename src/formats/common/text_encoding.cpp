#include "formats/common/text_encoding.h"

#include <fmt/format.h>
#include <iconv.h>

#include <cerrno>

#include "base/error.h"

namespace whyslow::formats {
namespace {

using namespace std::string_view_literals;

class WideTextSource : public sys::ByteSource {
 public:
  WideTextSource(sys::ByteStream wide, const char* encoding)
      : wide_(std::move(wide)), encoding_(encoding), converter_(::iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<intptr_t>(converter_) == -1)
      throw input_error(fmt::format("{} is in {}, which this system cannot convert", wide_.name(), encoding),
                        "Save it as UTF-8.");
  }
  WideTextSource(const WideTextSource&) = delete;
  WideTextSource& operator=(const WideTextSource&) = delete;
  ~WideTextSource() override { ::iconv_close(converter_); }

  size_t read(std::span<char> into) override {
    constexpr size_t kMarkAndCharacter = 8;
    std::string bytes(wide_.peek(kMarkAndCharacter).substr(0, into.size()));
    if (bytes == "\n") return 0;  // A shell or an editor may have added a line end of one byte.
    char* from = bytes.data();
    char* to = into.data();
    size_t unread = bytes.size();
    size_t room = into.size();
    ::iconv(converter_, &from, &unread, &to, &room);
    wide_.skip(bytes.size() - unread);
    if (room < into.size() || unread == 0) return into.size() - room;
    throw input_error(
        fmt::format("{}: byte {}: the {} text {}", wide_.name(), wide_.offset(), encoding_,
                    errno == EINVAL ? "is cut off in the middle of a character" : "holds an invalid character"),
        "Copy the file again. PowerShell's > turns binary files into text that cannot be restored.");
  }

 private:
  sys::ByteStream wide_;
  const char* encoding_;
  iconv_t converter_;
};

}  // namespace

sys::ByteStream as_utf8(sys::ByteStream input) {
  const std::string_view head = input.peek(4);
  const bool is_utf32 = head.starts_with("\xff\xfe\0\0"sv) || head.starts_with("\0\0\xfe\xff"sv);
  if (!is_utf32 && !head.starts_with("\xff\xfe") && !head.starts_with("\xfe\xff")) return input;
  std::string name = input.name();
  return {std::make_unique<WideTextSource>(std::move(input), is_utf32 ? "UTF-32" : "UTF-16"), std::move(name)};
}

}  // namespace whyslow::formats
