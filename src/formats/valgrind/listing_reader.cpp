#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"
#include "formats/common/limits.h"
#include "formats/common/words.h"
#include "formats/valgrind/listing.h"
#include "formats/valgrind/listing_table.h"

namespace whyslow::formats {
namespace annotate {
namespace {

bool is_totals_line(std::string_view line) {
  return line.ends_with(kTotalsMark) || line.ends_with("PROGRAM TOTALS (calculated)");
}

bool is_table_heading(std::string_view line) {
  return line.ends_with(" file:function") || line.ends_with(" function:file");
}

// "Candidate output:", "## Before".
Listing::Side side_named_by(std::string_view line) {
  static const RE2 label(R"((?i)[^a-z0-9]*(?:(base|baseline|before|old)|candidate|after|new)(?: \w+)?[^a-z0-9]*)",
                         RE2::Latin1);
  constexpr size_t kLongestLabel = 60;
  std::string base;
  if (line.size() > kLongestLabel || !RE2::FullMatch(std::string(line), label, &base))
    return Listing::Side::kUnlabelled;
  return base.empty() ? Listing::Side::kCandidate : Listing::Side::kBase;
}

std::vector<std::string> column_names(std::string_view heading) {
  std::vector<std::string> names;
  for (const std::string_view word : words_of(heading))
    names.emplace_back(word.substr(0, word.find_last_not_of('_') + 1));
  return names;
}

// "file:function [object]". Only the function may hold colons, but for a Windows drive's.
Listing::Entry split_file_and_function(std::string_view text, bool may_have_object, bool may_run_on) {
  Listing::Entry entry;
  // Where line breaks were lost, the text of the page may follow the last row.
  const size_t open = may_run_on && contains(text, " [/") ? text.find(" [/") : text.rfind(" [");
  const size_t close = may_run_on ? text.find(']', open) : text.size() - 1;
  if (may_have_object && open != std::string_view::npos && close != std::string_view::npos && text[close] == ']') {
    const std::string_view object = text.substr(open + 2, close - open - 2);
    if (contains(object, "/") || object == "???" || (close + 1 == text.size() && !contains(object, " "))) {
      entry.object = object;
      text = text.substr(0, open);
    }
  }
  const bool drive = text.size() > 2 && text[1] == ':' && (text[2] == '\\' || text[2] == '/');
  const size_t colon = text.find(':', drive ? 2 : 0);
  if (colon != std::string_view::npos) entry.file = text.substr(0, colon);
  entry.function = text.substr(colon + 1);
  return entry;
}

class AnnotateParser {
 public:
  explicit AnnotateParser(TextInput& input) : input_(input) {}

  std::vector<Listing> read() && {
    for (std::string_view line; input_.next(line);) {
      lost_breaks_ = lost_breaks_ || has_lost_breaks(line);
      if (!lost_breaks_) {
        read_line(line);
        continue;
      }
      for (const std::string_view part : split_at_headings(line)) read_line(part);
    }
    if (next_.has_header || listings_.empty()) {
      throw input_.error("a listing ends before its PROGRAM TOTALS line, so it is cut off");
    }
    return std::move(listings_);
  }

 private:
  enum class Table { kNone, kByFile, kByFunction };

  void read_line(std::string_view line) {
    if (line.empty()) return;
    if (is_rule(line)) {
      if (table_has_rows_) open_table(Table::kNone);
    } else if (is_totals_line(line)) {
      read_totals(line);
    } else if (is_table_heading(line)) {
      if (listings_.empty() || next_.has_header)
        throw input_.error("the PROGRAM TOTALS line above this table is missing");
      open_table(line.ends_with("file") ? Table::kByFunction : Table::kByFile);
    } else if (line.starts_with("-- ") || read_header(line)) {
      open_table(Table::kNone);
    } else if (table_ == Table::kNone) {
      read_prose(line);
    } else if (lost_breaks_) {
      while (!line.empty()) read_row(take_row(line, layout_));
    } else {
      read_row(line);
    }
  }

  void read_prose(std::string_view line) {
    if (const auto side = side_named_by(line); side != Listing::Side::kUnlabelled) next_.side = side;
    last_prose_ = line;
  }

  bool read_header(std::string_view line) {
    if (line.starts_with("Profile data file '")) {
      constexpr std::string_view kCreator = "(creator: ";
      const size_t at = line.rfind(kCreator);
      if (at != std::string_view::npos)
        next_.creator = line.substr(at + kCreator.size(), line.rfind(')') - at - kCreator.size());
      return next_.by_callgrind_annotate = next_.has_header = true;
    }
    const std::string_view key = line.substr(0, line.find(':'));
    std::string_view value = trim(line.substr(std::min(key.size() + 1, line.size())));
    if (key == "Events shown") {
      next_.events = column_names(value);
      next_.has_header = true;
    } else if (key == "Event sort order") {
      next_.sort_event = take_word(value);
    } else if (key == "Threshold" || key == "Thresholds") {
      const std::string_view first = take_word(value);
      next_.threshold = parse_number<double>(first.substr(0, first.find('%')));
    } else if (key == "Profiled target") {
      next_.command = value == "(unknown)" ? "" : value.substr(0, value.rfind(" (PID "));
      next_.by_callgrind_annotate = true;
    } else if (key == "Command") {
      next_.command = value;
    } else if (key == "Files compared") {
      next_.deltas = true;
    } else if (key == "Invocation") {
      // Python takes any unambiguous start of an option.
      const auto is_diff = [](std::string_view word) {
        return word.size() > 2 && std::string_view("--diff").starts_with(word);
      };
      next_.deltas |= std::ranges::any_of(words_of(value), is_diff);
    } else {
      return false;
    }
    return true;
  }

  void read_totals(std::string_view line) {
    std::string_view text = line.substr(0, line.rfind(kTotalsMark));
    // The column names come first where the line break after them was lost.
    const std::string_view whole = text;
    for (std::string_view probe = text; !trim(text).empty() && !take_cell(probe); probe = text) take_word(text);
    const std::string_view heading = trim(whole.substr(0, whole.size() - text.size()));
    if (next_.events.empty()) next_.events = column_names(heading.empty() ? last_prose_ : heading);

    layout_ = {.columns = next_.events.size()};
    while (const auto cell = take_cell(text)) {
      next_.totals.push_back(cell->cost);
      layout_.percents |= cell->percent.has_value();
    }
    if (!text.empty() || next_.totals.empty() || next_.totals.size() != layout_.columns) {
      throw input_.error(next_.events.empty() ? "the line that names the events is missing above the totals"
                                              : "expected one total for each of " + printable(join(next_.events, ", ")),
                         line);
    }
    if (layout_.columns > kMaxEvents) throw input_.error(fmt::format("there are more than {} events", kMaxEvents));
    if (HashSet<std::string>(next_.events.begin(), next_.events.end()).size() != layout_.columns) {
      throw input_.error("an event is shown twice");
    }
    if (listings_.size() == 2) {
      throw input_error(fmt::format("{}: line {}: a third listing starts", input_.name(), input_.line_number()),
                        "Keep one listing in a file, or a base and a candidate.");
    }
    next_.totals_line = input_.line_number();
    listings_.push_back(std::exchange(next_, {}));
    last_prose_.clear();
    open_table(Table::kByFile);
  }

  void open_table(Table table) {
    table_ = table;
    layout_.outer_mark = table == Table::kByFunction ? ">" : "<";
    table_has_rows_ = false;
    outer_.reset();
    stray_line_ = 0;
  }

  void warn_once(size_t line, std::string_view cause) {
    auto& warnings = listings_.back().warnings;
    if (warnings.empty())
      warnings.add(WarningCode::kLineSkipped, fmt::format("{}: line {}: {}.", input_.name(), line, cause));
  }

  void read_row(std::string_view line) {
    constexpr std::string_view kStray = "this is no row of the table, so any cost on it is left in the remainder";
    auto row = parse_row(line, layout_.columns);
    if (!row || (!contains(row->text, ":") && (row->outer || !outer_)) || has_control_character(line)) {
      if (is_digit(line.front())) warn_once(input_.line_number(), kStray);
      if (stray_line_ == 0) stray_line_ = input_.line_number();
      read_prose(line);
      return;
    }
    if (stray_line_ != 0) warn_once(std::exchange(stray_line_, 0), kStray);
    table_has_rows_ = true;
    listings_.back().ends_inside_row = input_.unterminated() && !lost_breaks_ && !line.ends_with(']');
    check_percents(*row);
    // With --tree, * marks a function's own row, and < and > its callers and callees.
    if (row->text.starts_with("< ") || row->text.starts_with("> ")) return;
    if (row->text.starts_with("* ")) row->text = trim(row->text.substr(2));
    std::vector<int64_t> costs;
    for (const Cell& cell : row->cells) costs.push_back(cell.cost);
    listings_.back().nested |= row->outer;
    if (row->outer) outer_.reset();
    if (table_ == Table::kByFile) {
      add_by_file(*row, std::move(costs));
    } else {
      add_by_function(*row, std::move(costs));
    }
  }

  void check_percents(const Row& row) {
    for (size_t column = 0; column < row.cells.size(); ++column) {
      const auto total = static_cast<double>(listings_.back().totals[column]);
      const Cell& cell = row.cells[column];
      constexpr double kRounding = 0.051;
      if (!cell.percent || total == 0) continue;
      if (std::abs(100 * static_cast<double>(cell.cost) / total - *cell.percent) <= kRounding) continue;
      warn_once(input_.line_number(),
                fmt::format("{} is not {}% of the total, so one of them was changed or is corrupt",
                            format_count(cell.cost), *cell.percent));
    }
  }

  void add_by_file(const Row& row, std::vector<int64_t> costs) {
    Listing& listing = listings_.back();
    if (row.outer && row.text.ends_with(':')) {
      outer_ = row.text.substr(0, row.text.size() - 1);
      return;
    }
    const bool objects = listing.by_callgrind_annotate || !listing.has_header;
    Listing::Entry entry = outer_ ? Listing::Entry{.function = std::string(row.text), .file = *outer_}
                                  : split_file_and_function(row.text, objects, lost_breaks_);
    entry.costs = std::move(costs);
    listing.by_file.push_back(std::move(entry));
  }

  // The outer row holds a function's whole cost. The files that are listed under it are taken out of that.
  void add_by_function(const Row& row, std::vector<int64_t> costs) {
    auto& entries = listings_.back().by_function;
    if (outer_) {
      Listing::Entry rest = entries.back();
      for (size_t column = 0; column < costs.size(); ++column) {
        rest.costs[column] = checked_sub(rest.costs[column], costs[column]);
      }
      entries.back() = {.function = *outer_, .file = std::string(row.text), .costs = std::move(costs)};
      entries.push_back(std::move(rest));
      return;
    }
    const size_t colon = row.text.rfind(':');
    entries.push_back({.function = std::string(row.text.substr(0, colon)),
                       .file = std::string(row.text.substr(colon + 1)),
                       .costs = std::move(costs)});
    if (entries.back().file.empty()) outer_ = entries.back().function;
  }

  TextInput& input_;
  std::vector<Listing> listings_;
  Listing next_;  // The header that is being read.
  bool lost_breaks_ = false;
  std::string last_prose_;
  Table table_ = Table::kNone;
  TableLayout layout_;
  bool table_has_rows_ = false;
  std::optional<std::string> outer_;
  size_t stray_line_ = 0;
};

}  // namespace
}  // namespace annotate

std::optional<size_t> sniff_annotate(TextHead head) {
  const auto marks_listing = [](std::string_view line) {
    return annotate::is_totals_line(line) || annotate::is_table_heading(line) || annotate::has_lost_breaks(line) ||
           line.starts_with("Events recorded: ") || line.starts_with("Profile data file '");
  };
  return std::ranges::any_of(head, marks_listing) ? std::optional<size_t>(0) : std::nullopt;
}

Document read_annotate(TextInput& input) {
  using Side = annotate::Listing::Side;
  auto listings = annotate::AnnotateParser(input).read();
  if (listings.size() == 2 && listings[0].side == Side::kCandidate && listings[1].side == Side::kBase) {
    std::swap(listings[0], listings[1]);
  }
  Document document{.profile = to_profile(listings[0], input.name())};
  if (listings.size() == 1) return document;
  document.candidate = to_profile(listings[1], input.name());
  if (document.profile.traits.deltas_only || document.candidate->traits.deltas_only) {
    throw input_error(fmt::format("{}: line {}: a second listing starts, but differences cannot be compared again",
                                  input.name(), listings[1].totals_line),
                      "Keep each listing of differences in a file of its own.");
  }
  return document;
}

}  // namespace whyslow::formats
