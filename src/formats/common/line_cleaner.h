#pragma once

#include <span>
#include <string>
#include <string_view>

namespace whyslow::formats {

// Undoes what terminals, CI logs, mail and browsers do to each line of a text that passes through them.
class LineCleaner {
 public:
  LineCleaner() = default;
  // Learns from the first lines what there is to undo, so that one odd line of a clean file stays as it is.
  explicit LineCleaner(std::span<const std::string_view> head);

  bool has_work() const { return colours_ || hard_spaces_ || html_ || timestamps_ || quoted_; }
  // The result points into `line`, or into `scratch`, where it is padded as a stream's bytes are.
  std::string_view clean(std::string_view line, std::string& scratch) const;

 private:
  bool colours_ = false;
  bool hard_spaces_ = false;
  bool html_ = false;
  bool timestamps_ = false;
  bool quoted_ = false;
};

}  // namespace whyslow::formats
