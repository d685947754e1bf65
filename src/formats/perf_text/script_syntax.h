#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/common/text_input.h"

// The lines of `perf script`. Every field is optional, and -F picks them but never changes their order:
//
//   COMMAND PID/TID [CPU] MODE TIME: PERIOD EVENT: TRACE-OR-DATA  FRAME
//           FRAME, innermost first, if there is a call graph; then a blank line
//     SOURCE-LINE, after any frame
namespace whyslow::formats::perf_script {

// ADDRESS SYMBOL+OFFSET (OBJECT)
struct FrameText {
  uint64_t address = 0;
  std::string_view symbol;  // Empty where unknown, as is the object.
  std::string_view object;
  bool has_object_field = false;
  bool inlined = false;
};
std::optional<FrameText> parse_frame(std::string_view line);

struct SourceLine {
  std::string_view file;  // Empty where unknown.
  uint32_t line = 0;
  bool inlined = false;  // With source lines, perf says so here and not in the frame.
};
std::optional<SourceLine> parse_source_line(std::string_view line);

struct Header {
  std::string_view command;
  std::optional<int64_t> pid;
  std::optional<int64_t> tid;
  std::optional<int64_t> time;  // In nanoseconds.
  std::string_view period;      // Digits, or empty.
  std::string_view event;
  std::string_view trace;  // A tracepoint's fields.
  std::string_view frame;  // Without a call graph.
};
// Any text is a header, with just a command if nothing else.
Header parse_header(std::string_view line);
// Cheaper than parse_header().
bool has_time(std::string_view line);
bool is_tracepoint(std::string_view event);

// How headers can be told from frames, which only their indentation would always do.
struct Layout {
  size_t start = 0;
  bool timed = false;       // Headers have a time.
  bool blocks = false;      // A blank line ends each sample.
  bool headerless = false;  // There are only frames.
};
std::optional<Layout> find_layout(TextHead head);

}  // namespace whyslow::formats::perf_script
