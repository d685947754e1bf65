#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "formats/common/limits.h"
#include "formats/common/unreadable.h"
#include "formats/common/valgrind_names.h"
#include "formats/common/words.h"
#include "formats/folded/folded.h"
#include "profile/builder.h"

namespace whyslow::formats {
namespace {

using namespace profile;

struct FoldedLine {
  std::string_view stack;  // py-spy leaves it empty for a thread with no frames.
  int64_t whole = 0;
  double fraction = 0;
};

bool is_folded_comment(std::string_view line) {
  return line.starts_with('#') && (line.starts_with("# ") || !contains(line, ";"));
}

std::optional<FoldedLine> parse_folded(std::string_view line) {
  const size_t space = line.find_last_of(kSpaces);
  const std::string_view count = line.substr(space + 1);
  FoldedLine parsed{trim(line.substr(0, line.size() - count.size()))};
  if (has_control_character(parsed.stack)) return std::nullopt;
  // The whole part is read apart from the fraction, since a double would drop digits of a large count.
  const size_t point = std::min(count.find('.'), count.size());
  // Without a semicolon it may be a title that ends in a long id.
  const auto whole = (contains(parsed.stack, ";") ? parse_cost : parse_number<int64_t>)(count.substr(0, point));
  if (whole && std::ranges::all_of(count.substr(std::min(point + 1, count.size())), is_digit)) {
    parsed.whole = *whole;
    parsed.fraction = parse_number<double>(count.substr(point)).value_or(0) * (count.starts_with('-') ? -1 : 1);
    return parsed;
  }
  const auto value = parse_number<double>(count);
  if (!value || !(std::abs(*value) < 0x1p63)) return std::nullopt;
  parsed.whole = static_cast<int64_t>(*value);
  parsed.fraction = *value - std::trunc(*value);
  return parsed;
}

// The semicolon of a Rust array type, as in `[u8; 32]`, does not end a frame.
std::string_view take_frame(std::string_view& stack) {
  size_t end = stack.find(';');
  for (size_t from = 0, open = 0; end != std::string_view::npos; from = end, end = stack.find(';', end + 1)) {
    const std::string_view part = stack.substr(from, end - from);
    if (open == 0 && part.find('[') == std::string_view::npos) break;
    for (const char letter : part) open += letter == '[' ? 1 : letter == ']' && open > 0 ? -1 : 0;
    const size_t next = stack.find_first_of("[];", end + 1);
    if (open == 0 || next == std::string_view::npos || stack[next] != ']') break;
  }
  const std::string_view frame = stack.substr(0, end);
  stack.remove_prefix(std::min(frame.size() + 1, stack.size()));
  return frame;
}

// Stricter than parse_folded(), because many texts have lines that end in a number.
enum class Likeness { kNeutral, kBorder, kNone, kOneFrame, kFrames };

Likeness likeness_of(std::string_view line) {
  if (line.empty() || is_folded_comment(line)) return Likeness::kNeutral;
  const auto parsed = parse_folded(line);
  if (is_fence(line) || ((!parsed || !contains(line, ";")) && is_prompt(line))) return Likeness::kBorder;
  if (!parsed) return Likeness::kNone;
  const std::string_view stack = parsed->stack;
  if (stack.empty()) return Likeness::kNeutral;
  const size_t semicolon = stack.find(';');
  if (semicolon < stack.size() - 1 && stack[semicolon + 1] != ' ' && !line.starts_with("$ ")) return Likeness::kFrames;
  const bool has_name = stack.find_first_not_of("0123456789+-*., \t") != std::string_view::npos;
  const bool is_setting = stack.ends_with(':') || stack.ends_with(" =");
  return has_name && !is_setting ? Likeness::kOneFrame : Likeness::kNone;
}

// "Results of run 42" has the form of a stack, but is made of words, and no other stack starts with it.
bool is_title(std::string_view line, TextHead rest) {
  const std::string_view name = parse_folded(line)->stack;
  if (!contains(name, " ") || name.find_first_of("(<[") != std::string_view::npos || contains(name, "::")) return false;
  const std::string root = std::string(name) + ';';
  return std::ranges::none_of(rest, [&root](std::string_view other) { return other.starts_with(root); });
}

class FoldedParser {
 public:
  explicit FoldedParser(TextInput& input) : input_(input) { builder_.event("samples"); }

  Profile read() && {
    warn_of_preamble();
    for (std::string_view line; input_.next(line);) {
      if (line.empty() || is_folded_comment(line)) continue;
      const auto parsed = parse_folded(line);
      if (!parsed || (!contains(line, ";") && is_prompt(line))) {
        input_.reject("expected a stack, a space and a count below 2^63", line);
        continue;
      }
      input_.accept();
      input_.doubt_if_unterminated();
      add(*parsed, line);
    }
    round_fractions();
    if (lines_ > 1 && lines_with_two_counts_ == lines_) {
      builder_.warn(
          WarningCode::kAmbiguousInput,
          input_.name() +
              ": every line ends in two numbers, as in the output of difffolded.pl, and only the last was read "
              "as a count. To compare, give the two files that it was made from.");
    }
    builder_.warn(input_.warnings());
    return std::move(builder_).finish();
  }

 private:
  struct Step {
    StringId frame;
    StackId stack;
  };

  void warn_of_preamble() {
    size_t number = input_.line_number() - input_.preamble().size();
    for (const std::string& line : input_.preamble()) {
      ++number;
      const bool damaged = contains(line, ";") && !contains(line, "; ") && !is_folded_comment(line) && !is_prompt(line);
      if (!damaged && likeness_of(line) != Likeness::kOneFrame) continue;
      builder_.warn(WarningCode::kLineSkipped,
                    fmt::format("{}: line {} was taken for a title. If it is a stack, its count is missing.",
                                input_.name(), number));
      return;
    }
  }

  FunctionId function_for(StringId frame) {
    if (!frame) return add_foreign_function(builder_, {});
    if (frame.index() >= functions_.size()) functions_.resize(frame.index() + 1);
    if (!functions_[frame]) functions_[frame] = add_foreign_function(builder_, describe(builder_.peek().text(frame)));
    return functions_[frame];
  }

  // Stacks that were made from callgrind's files have frames like "src/json.c:parse [/usr/bin/app]".
  Function describe(std::string_view frame) {
    const size_t open = frame.rfind(" [");
    if (open == std::string_view::npos || !frame.ends_with(']') || !contains(frame.substr(open), "/") ||
        contains(frame.substr(open + 1), " ")) {
      return {.symbol = builder_.string(frame)};
    }
    const ObjectId object = builder_.object(frame.substr(open + 2, frame.size() - open - 3));
    frame = frame.substr(0, open);
    const std::string_view file = frame.substr(0, frame.find(':'));
    const bool has_file = file.size() + 1 < frame.size() && frame[file.size() + 1] != ':' &&
                          (contains(base_name(file), ".") || file == "???");
    return {.symbol = builder_.string(frame.substr(has_file ? file.size() + 1 : 0)),
            .object = object,
            .file = builder_.string(has_file ? if_known(file) : "")};
  }

  void add(const FoldedLine& parsed, std::string_view line) {
    // Files are mostly sorted, so a line tends to start as the one before did.
    std::string_view rest = parsed.stack;
    size_t depth = 0;
    do {
      if (depth == kMaxStackDepth)
        throw input_.error(fmt::format("the stack has more than {} frames", format_count(kMaxStackDepth)), line);
      const std::string_view frame = take_frame(rest);
      if (depth == path_.size() || builder_.peek().text(path_[depth].frame) != frame) {
        path_.resize(depth);
        const StringId text = builder_.string(frame);
        path_.push_back({text, builder_.stack(depth == 0 ? StackId() : path_.back().stack, function_for(text))});
      }
      ++depth;
    } while (!rest.empty());
    const StackId stack = path_[depth - 1].stack;

    if (int64_t total = 0; __builtin_add_overflow(builder_.peek().totals[EventId(0)], parsed.whole, &total)) {
      throw input_.error("the total does not fit in 63 bits once this line is added", line);
    }
    builder_.add_sample({stack, {}}, EventId(0), parsed.whole);
    if (parsed.fraction != 0) {
      fractions_.resize(builder_.peek().stacks.size());
      fractions_[stack] += parsed.fraction;
    }
    const size_t space = parsed.stack.find_last_of(kSpaces);
    ++lines_;
    if (space != std::string_view::npos && parse_number<double>(parsed.stack.substr(space + 1)))
      ++lines_with_two_counts_;
  }

  // Rounding the running sum keeps the total within a half, and each stack within one.
  void round_fractions() {
    if (fractions_.empty()) return;
    double sum = 0;
    for (const StackId stack : fractions_.ids()) {
      const int64_t before = std::llround(sum);
      sum += fractions_[stack];
      if (fractions_[stack] != 0) builder_.add_sample({stack, {}}, EventId(0), std::llround(sum) - before);
    }
    builder_.traits().approximate = true;
    builder_.warn(WarningCode::kRounded,
                  input_.name() + ": fractional counts were rounded, so each stack may be off by less than 1.");
  }

  TextInput& input_;
  Builder builder_;
  IdVector<StringId, FunctionId> functions_;
  std::vector<Step> path_;
  IdVector<StackId, double> fractions_;
  size_t lines_ = 0;
  size_t lines_with_two_counts_ = 0;
};

std::optional<size_t> find_stacks(TextHead head, std::span<const Likeness> kinds, bool has_frames) {
  const auto anchor = static_cast<size_t>(
      std::ranges::find(kinds, has_frames ? Likeness::kFrames : Likeness::kOneFrame) - kinds.begin());
  if (anchor == head.size()) return std::nullopt;
  size_t start = anchor;
  while (start > 0 && kinds[start - 1] != Likeness::kNone && kinds[start - 1] != Likeness::kBorder) --start;
  while (kinds[start] == Likeness::kNeutral && !parse_folded(head[start])) ++start;
  if (has_frames && kinds[start] == Likeness::kOneFrame && is_title(head[start], head.subspan(anchor))) ++start;

  const auto below = kinds.subspan(start);
  const auto stacks = std::ranges::count_if(below, [](Likeness kind) { return kind >= Likeness::kOneFrame; });
  const auto others = std::ranges::count(kinds, Likeness::kNone);
  const auto others_below = std::ranges::count(below, Likeness::kNone);
  constexpr std::ptrdiff_t kLongestTitle = 4;
  const bool likely = has_frames ? others <= kLongestTitle || (stacks > 1 && stacks > others_below)
                                 : stacks >= 2 * others_below && stacks >= others;
  return likely ? std::optional(start) : std::nullopt;
}

}  // namespace

std::optional<size_t> sniff_folded(TextHead head) {
  if (starts_as_binary(head)) return std::nullopt;
  std::vector<Likeness> kinds(head.size());
  std::ranges::transform(head, kinds.begin(), likeness_of);
  const bool has_frames = std::ranges::find(kinds, Likeness::kFrames) != kinds.end();
  // In Markdown the blocks are judged alone, since prose may end in a number too.
  for (auto fence = std::ranges::find_if(head, is_fence); fence != head.end();) {
    const auto closing = std::find_if(fence + 1, head.end(), is_fence);
    const auto first = static_cast<size_t>(fence + 1 - head.begin());
    const TextHead block(fence + 1, closing);
    if (const auto start = find_stacks(block, std::span(kinds).subspan(first, block.size()), has_frames)) {
      return first + *start;
    }
    fence = closing == head.end() ? closing : std::find_if(closing + 1, head.end(), is_fence);
  }
  return find_stacks(head, kinds, has_frames);
}

Document read_folded(TextInput& input) { return {.profile = FoldedParser(input).read()}; }

}  // namespace whyslow::formats
