#include "formats/valgrind/listing_syntax.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/words.h"

namespace whyslow::formats::annotate {
namespace {

void skip_spaces(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size())); }

// Commas must be in their places: "3," is part of a name, and "1,23" was cut off.
std::optional<int64_t> parse_grouped(std::string_view word) {
  if (word == ".") return 0;
  if (word.empty() || !is_digit(word.back())) return std::nullopt;
  if (!contains(word, ",")) return parse_number<int64_t>(word);
  std::string digits;
  const size_t sign = word.starts_with('-') ? 1 : 0;
  for (size_t at = 0; at < word.size(); ++at) {
    const bool comma_here = at > sign && (word.size() - at) % 4 == 0;
    if (comma_here != (word[at] == ',')) return std::nullopt;
    if (!comma_here) digits += word[at];
  }
  return parse_number<int64_t>(digits);
}

}  // namespace

std::optional<Cell> take_cell(std::string_view& text) {
  std::string_view rest = text;
  const auto cost = parse_grouped(take_word(rest));
  if (!cost) return std::nullopt;
  skip_spaces(rest);
  Cell cell{*cost};
  constexpr size_t kLongestPercents = 64;
  if (const size_t close = rest.substr(0, kLongestPercents).find(')');
      rest.starts_with('(') && close != std::string_view::npos) {
    const std::string_view inside = rest.substr(1, close - 1);
    if (inside.ends_with('%') || inside.ends_with("n/a")) {
      cell.percent = parse_number<double>(trim(inside.substr(0, inside.find('%'))));
      rest.remove_prefix(close + 1);
      skip_spaces(rest);
    }
  }
  text = rest;
  return cell;
}

std::optional<Row> parse_row(std::string_view line, size_t columns) {
  Row row;
  row.outer = line.starts_with("< ") || line.starts_with("> ");
  line.remove_prefix(row.outer ? 2 : 0);
  while (row.cells.size() < columns) {
    const auto cell = take_cell(line);
    if (!cell) return std::nullopt;
    row.cells.push_back(*cell);
  }
  row.text = line;
  return line.empty() ? std::nullopt : std::optional(std::move(row));
}

bool is_rule(std::string_view line) {
  return line.size() >= 3 && (line.front() == '-' || line.front() == '=') &&
         line.find_first_not_of(line.front()) == std::string_view::npos;
}

bool has_lost_breaks(std::string_view line) {
  const auto has_both = [line](std::string_view first, std::string_view second) {
    const size_t at = line.find(first);
    return at != std::string_view::npos && contains(line.substr(at), second);
  };
  return has_both("Events recorded: ", " Events shown: ") || has_both(kTotalsMark, " file:function") ||
         has_both("---------- ", kTotalsMark);
}

std::vector<std::string_view> split_at_headings(std::string_view line) {
  // The first group stands alone, the second starts a line and the third ends one.
  static const RE2 heading(
      R"((-{10,}|={4,}|\b(?:Base|Baseline|Before|Candidate|After)(?: \w+)?:(?: |$)))"
      R"(|\b((?:Events recorded|Events shown|Event sort order|Thresholds?|Include dirs|User annotated|Auto-annotation)"
      R"(|Annotation|Invocation|Command(?: \d+)?|Data file|Profiled target|Files compared|(?:I1|D1|LL|L2) cache):)"
      R"((?: |$)|Profile data file ))"
      R"(|(PROGRAM TOTALS(?: \(calculated\))?| file:function\b| function:file\b))",
      RE2::Latin1);
  std::vector<std::string_view> lines;
  const char* start = line.data();
  const auto break_at = [&](const char* end) {
    lines.push_back(trim({start, end}));
    start = end;
  };
  re2::StringPiece rest(line.data(), line.size());
  re2::StringPiece alone;
  re2::StringPiece first;
  re2::StringPiece last;
  while (RE2::FindAndConsume(&rest, heading, &alone, &first, &last)) {
    if (last.empty()) break_at(alone.empty() ? first.data() : alone.data());
    if (first.empty()) break_at(rest.data());
  }
  break_at(line.data() + line.size());
  return lines;
}

std::string_view take_row(std::string_view& text, const TableLayout& layout) {
  // Where the cells of a row start at `rest`: what follows them.
  const auto after_cells = [&layout](std::string_view rest) -> std::optional<std::string_view> {
    if (std::string_view unmarked = rest; take_word(unmarked) == layout.outer_mark) rest = unmarked;
    for (size_t column = 0; column < layout.columns; ++column) {
      const auto cell = take_cell(rest);
      if (!cell || (column == 0 && layout.percents && cell->cost != 0 && !cell->percent)) return std::nullopt;
    }
    return rest;
  };
  std::string_view rest = after_cells(text).value_or(text);
  while (!take_word(rest).empty() && !after_cells(rest)) {
  }
  const std::string_view row = trim(text.substr(0, text.size() - rest.size()));
  text = rest;
  skip_spaces(text);
  return row;
}

}  // namespace whyslow::formats::annotate
