#include "formats/perf_text/script_syntax.h"

#include <algorithm>
#include <cctype>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/words.h"

namespace whyslow::formats::perf_script {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
// perf right-aligns numbers, and the width tells which they are. Each includes the space before it.
constexpr size_t kAddressWidth = 17;
constexpr size_t kPeriodWidth = 11;

bool is_digits(std::string_view word) { return !word.empty() && std::ranges::all_of(word, is_digit); }

std::string_view without_offset(std::string_view name) {
  const size_t plus = name.rfind("+0x");
  return plus != kNowhere && parse_hex(name.substr(plus + 3)) ? name.substr(0, plus) : name;
}

// Where the last bracketed part opens, if it is a word of its own. Both a symbol and a path may hold brackets.
size_t object_start(std::string_view text) {
  if (!text.ends_with(')')) return kNowhere;
  size_t depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    depth += text[at] == ')' ? 1 : 0;
    if (text[at] != '(' || --depth != 0) continue;
    if (at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t') return at;
    break;
  }
  const size_t path = text.rfind(" (/");
  return path == kNowhere ? kNowhere : path + 1;
}

// "12.345678:"
std::optional<int64_t> time_of(std::string_view word) {
  const size_t point = word.find('.');
  if (!word.ends_with(':') || point == kNowhere) return std::nullopt;
  const std::string_view fraction = word.substr(point + 1, word.size() - point - 2);
  const auto seconds = parse_number<int64_t>(word.substr(0, point));
  constexpr int64_t kMostSeconds = 9'000'000'000;
  if (!seconds || *seconds < 0 || *seconds > kMostSeconds) return std::nullopt;
  if (!is_digits(fraction) || fraction.size() < 3 || fraction.size() > 9) return std::nullopt;
  int64_t time = *seconds;
  for (size_t digit = 0; digit < 9; ++digit) time = time * 10 + (digit < fraction.size() ? fraction[digit] - '0' : 0);
  return time;
}

// The first word that ends in a colon and passes the test; empty if there is none.
template <class Test>
std::string_view find_field(std::string_view line, Test test) {
  for (size_t colon = line.find(':'); colon != kNowhere; colon = line.find(':', colon + 1)) {
    if (colon + 1 < line.size() && line[colon + 1] != ' ' && line[colon + 1] != '\t') continue;
    const size_t start = line.find_last_of(kSpaces, colon) + 1;
    if (const std::string_view word = line.substr(start, colon + 1 - start); test(word)) return word;
  }
  return {};
}

std::string_view time_field(std::string_view line) {
  return find_field(line, [](std::string_view word) { return time_of(word).has_value(); });
}

std::string_view last_word(std::string_view text) { return text.substr(text.find_last_of(kSpaces) + 1); }

void drop_last_word(std::string_view& text) { text = trim(text.substr(0, text.size() - last_word(text).size())); }

// The instruction pointer is the last address, after any of data.
std::string_view take_trailing_frame(std::string_view& line) {
  std::string_view frame;
  std::string_view rest = line;
  take_word(rest);
  for (size_t before = rest.size(); !rest.empty(); before = rest.size()) {
    const std::string_view word = take_word(rest);
    if (before - rest.size() >= kAddressWidth && parse_hex(word)) frame = line.substr(word.begin() - line.begin());
  }
  line = trim(line.substr(0, line.size() - frame.size()));
  return frame;
}

// What comes before the time.
void parse_task(std::string_view text, Header& header) {
  const auto is_day = [](std::string_view word) { return word.size() == 10 && word[4] == '-' && word[7] == '-'; };
  std::string_view rest = text;
  drop_last_word(rest);
  if (is_day(last_word(rest)) && contains(last_word(text), ":")) {
    drop_last_word(rest);
    text = rest;
    drop_last_word(rest);
  }
  const auto is_cpu = [](std::string_view word) {
    return word.size() > 2 && word.starts_with('[') && word.ends_with(']') &&
           parse_number<int>(word.substr(1, word.size() - 2));
  };
  const bool is_mode = last_word(text).size() <= 3 && last_word(text).find_first_not_of("KUHGgMESp") == kNowhere;
  if (is_mode && !rest.empty() && (is_digit(rest.back()) || is_cpu(last_word(rest)))) text = rest;
  if (is_cpu(last_word(text))) drop_last_word(text);

  const std::string_view ids = last_word(text);
  const size_t slash = ids.find('/');
  const auto tid = parse_number<int32_t>(ids.substr(slash + 1));
  const auto pid = slash == kNowhere ? std::nullopt : parse_number<int32_t>(ids.substr(0, slash));
  if (tid && (pid || slash == kNowhere)) {
    header.tid = tid;
    header.pid = pid;
    drop_last_word(text);
  }
  header.command = text;
}

// Without a time between them, only its width tells a period from a thread's id.
void parse_task_and_period(std::string_view text, Header& header) {
  std::string_view rest = text;
  drop_last_word(rest);
  if (!rest.empty() && is_digits(last_word(text)) && text.size() - rest.size() >= kPeriodWidth) {
    header.period = last_word(text);
    text = rest;
  }
  parse_task(text, header);
}

bool is_event_field(std::string_view word) { return word.size() > 1 && word.ends_with(':'); }

// Stricter than parse_frame(), since many texts have lines that start with a number.
bool is_clearly_frame(std::string_view line) {
  const auto frame = parse_frame(line);
  if (!frame) return false;
  if (frame->has_object_field) {
    return frame->object.empty() || frame->object.starts_with('[') || frame->object.starts_with('/');
  }
  const std::string_view address = take_word(line);
  const std::string_view symbol = trim(line);
  if (address.size() < 3 || std::ranges::none_of(address, is_digit) || parse_number<double>(last_word(symbol)))
    return false;
  return symbol.empty() ? !is_digits(address)
                        : (!contains(symbol, " ") || contains(symbol, "::")) && !contains(symbol, ",");
}

// Without times, no single line is proof enough.
bool mostly_frames(TextHead lines, bool has_event) {
  constexpr size_t kEnough = 60;
  size_t seen = 0;
  size_t frames = 0;
  bool has_object = false;
  for (const std::string_view line : lines.first(std::min(lines.size(), kEnough))) {
    if (line.empty() || parse_source_line(line)) continue;
    const bool is_frame = is_clearly_frame(line) || is_clearly_frame(parse_header(line).frame);
    ++seen;
    frames += is_frame ? 1 : 0;
    has_object |= is_frame && line.ends_with(')');
  }
  return 3 * frames >= seen && (has_event || has_object || frames >= 3);
}

// The first line of the second block; empty if there is none.
std::string_view after_first_gap(TextHead lines) {
  const auto is_blank = [](std::string_view line) { return line.empty(); };
  const auto next = std::find_if_not(std::ranges::find_if(lines, is_blank), lines.end(), is_blank);
  return next == lines.end() || is_fence(*next) || is_prompt(*next) ? std::string_view() : *next;
}

}  // namespace

std::optional<FrameText> parse_frame(std::string_view line) {
  const auto address = parse_hex(take_word(line));
  if (!address || has_control_character(line)) return std::nullopt;
  for (const std::string_view field : {" ilen: ", " insn: ", " ABI:"}) line = line.substr(0, line.find(field));
  // A branch stack, as FROM/TO/FLAGS.
  if (const size_t branch = line.find(" 0x"); branch != kNowhere && contains(line.substr(branch), "/0x")) {
    line = line.substr(0, branch);
  }
  line = trim(line);
  FrameText frame{.address = *address};
  if (const size_t open = object_start(line); open != kNowhere) {
    const std::string_view object = without_offset(line.substr(open + 1, line.size() - open - 2));
    frame.has_object_field = true;
    frame.inlined = object == "inlined";
    if (!frame.inlined && object != "[unknown]" && object != "unknown") frame.object = object;
    line = trim(line.substr(0, open));
  }
  if (const std::string_view symbol = without_offset(line); symbol != "[unknown]") frame.symbol = symbol;
  return frame;
}

std::optional<SourceLine> parse_source_line(std::string_view line) {
  SourceLine source;
  constexpr std::string_view kInlined = "(inlined)";
  source.inlined = line.ends_with(kInlined);
  if (source.inlined) line = trim(line.substr(0, line.size() - kInlined.size()));
  line = line.substr(0, line.find(" (discriminator "));
  if (line.empty()) return source;
  // Without a line, perf prints OBJECT[ADDRESS] or SYMBOL+OFFSET.
  const size_t mark = line.find_last_of(":[+");
  if (mark == kNowhere) return std::nullopt;
  const std::string_view number = line.substr(mark + 1);
  if (line[mark] == '[') {
    return number.ends_with(']') && parse_hex(number.substr(0, number.size() - 1)) && !contains(line, " [")
               ? std::optional(source)
               : std::nullopt;
  }
  if (!is_digits(number) && number != "?") return std::nullopt;
  if (line[mark] == ':' && line.substr(0, mark) != "??") {
    source.file = line.substr(0, mark);
    source.line = parse_number<uint32_t>(number).value_or(0);
  }
  return source;
}

bool has_time(std::string_view line) { return !time_field(line).empty(); }

bool is_tracepoint(std::string_view event) {
  const size_t colon = event.find(':');
  if (colon == kNowhere || contains(event, "/") || event.starts_with("mem:")) return false;
  return event.find_first_not_of("ukhIGHpPSDWebR:", colon) != kNowhere;
}

Header parse_header(std::string_view line) {
  Header header;
  header.frame = take_trailing_frame(line);
  std::string_view rest;
  if (const std::string_view time = time_field(line); !time.empty()) {
    header.time = time_of(time);
    parse_task(trim({line.begin(), time.begin()}), header);
    rest = {time.end(), line.end()};
    std::string_view after = rest;
    const std::string_view number = take_word(after);
    const std::string_view next = trim(after).substr(0, trim(after).find_first_of(kSpaces));
    // An address may be all digits too, and a symbol such as `add` all hex.
    const bool before_address = parse_hex(next) && std::ranges::any_of(next, is_digit);
    if (is_digits(number) && (next.empty() || is_event_field(next) || before_address)) {
      header.period = number;
      rest = after;
    }
    after = rest;
    if (const std::string_view event = take_word(after); is_event_field(event)) {
      header.event = event.substr(0, event.size() - 1);
      rest = after;
    }
  } else {
    // A command may end in a colon too, but no number comes before it.
    std::string_view event = find_field(line, [line](std::string_view word) {
      const std::string_view before = trim({line.begin(), word.begin()});
      return is_event_field(word) && !before.empty() && (is_digit(before.back()) || before.ends_with(']'));
    });
    if (event.empty()) event = find_field(line, is_event_field);
    parse_task_and_period(event.empty() ? line : trim({line.begin(), event.begin()}), header);
    if (event.empty()) return header;
    header.event = event.substr(0, event.size() - 1);
    rest = {event.end(), line.end()};
  }
  rest = trim(rest);
  if (is_tracepoint(header.event) || (header.event.empty() && !parse_frame(rest))) {
    header.trace = rest;
  } else if (header.frame.empty() && parse_frame(rest)) {
    header.frame = rest;  // Its padding was lost on the way.
  }
  return header;
}

std::optional<Layout> find_layout(TextHead head) {
  constexpr size_t kLongestPreamble = 5000;
  std::optional<Layout> untimed;
  for (size_t start = 0; start < std::min(head.size(), kLongestPreamble); ++start) {
    const std::string_view line = head[start];
    if (line.empty() || line.starts_with('#') || is_fence(line)) continue;
    const TextHead below = head.subspan(start);
    const Header header = parse_header(line);
    const bool frames_follow = below.size() > 1 && is_clearly_frame(below[1]);
    if (header.time) {
      // A system log has times too, but no task before them.
      const bool has_more = header.tid || !header.event.empty() || frames_follow || !header.frame.empty();
      if (!has_more ||
          (!header.command.empty() && !header.tid && !frames_follow && header.frame.empty() && header.period.empty()))
        continue;
      return Layout{.start = start, .timed = true};
    }
    if (untimed || !(frames_follow || is_clearly_frame(line) || is_clearly_frame(header.frame)) || is_prompt(line))
      continue;
    const std::string_view second = after_first_gap(below.first(std::min(below.size(), kLongestPreamble)));
    // A command such as cc1 is an address too, but lacks the symbol that the frames have.
    const auto is_frame_here = [&](std::string_view other) {
      return is_clearly_frame(other) && (contains(other, " ") || !frames_follow || !contains(below[1], " "));
    };
    if (is_frame_here(line) && header.event.empty() && header.frame.empty()) {
      if (!mostly_frames(below, false) || (!second.empty() && !parse_frame(second))) continue;
      untimed = {.start = start, .blocks = !second.empty(), .headerless = true};
    } else if (frames_follow || is_clearly_frame(header.frame)) {
      const bool has_event = !header.event.empty();
      const bool is_title = !has_event && header.frame.empty() && (second.empty() || is_frame_here(second));
      if (is_title || !mostly_frames(below, has_event)) continue;
      untimed = {
          .start = start,
          .blocks = header.frame.empty() || parse_frame(second).has_value() || (frames_follow && !second.empty())};
    }
    // Frames at the top may also have been cut off from their header, so a time further down still wins.
    if (untimed && !untimed->headerless) break;
  }
  return untimed;
}

}  // namespace whyslow::formats::perf_script
