#include <fmt/core.h>

#include <algorithm>

#include "base/checked.h"
#include "base/numbers.h"
#include "base/text.h"
#include "profile/metadata.h"
#include "report/table_report.h"

namespace whyslow::report {
namespace {

using analysis::Table;
using By = analysis::View::By;

void write_tree(Text& text, const std::vector<analysis::TreeLine>& tree, const Table& table, std::string_view indent) {
  const bool inverted = table.view.tree == analysis::View::Tree::kInverted;
  Columns columns("rrrl");
  columns.row({{"inclusive", Tone::kFaint},
               {"share", Tone::kFaint},
               {inverted ? "" : "self", Tone::kFaint},
               {inverted ? "function, then its callers" : "function, then its callees", Tone::kFaint}});
  for (const analysis::TreeLine& line : tree) {
    columns.row({{format_count(line.inclusive.candidate)},
                 {share(line.inclusive.candidate, table.event.total)},
                 {inverted ? "" : share(line.self.candidate, table.event.total)},
                 tree_cell(line)});
  }
  columns.write(text, indent);
}

std::string row_place(const analysis::Row& row, By by) {
  if (by == By::kLine && row.line == 0) return fmt::format("(no line) {}", row.file);
  if (by == By::kObject) return "";
  return place_or_object(row);
}

void write_rows(Text& text, const Table& table, size_t shown) {
  const By by = table.view.by;
  const bool functions = by == By::kFunction;
  const bool has_calls = std::ranges::any_of(table.rows, [](const auto& row) { return row.calls.has_value(); });
  const bool has_inclusive = std::ranges::any_of(table.rows, [](const auto& row) { return row.inclusive != row.self; });
  uint64_t largest = 0;
  for (const analysis::Row& row : table.rows) largest = std::max(largest, magnitude(row.self));

  Columns columns("rrrrll");
  columns.row({{functions ? "self" : "cost", Tone::kFaint},
               {"share", Tone::kFaint},
               {has_inclusive ? "inclusive" : "", Tone::kFaint},
               {has_calls ? "calls" : "", Tone::kFaint},
               {by == By::kLabel  ? table.view.label
                : by == By::kLine ? "function"
                                  : table.view.grouping(),
                Tone::kFaint}});
  int64_t rest = table.event.total;
  for (const analysis::Row& row : std::span(table.rows).first(shown)) {
    rest = checked_sub(rest, row.self);
    columns.row({{format_count(row.self)},
                 {share(row.self, table.event.total)},
                 {has_inclusive ? format_count(row.inclusive) : ""},
                 {row.calls ? format_count(*row.calls) : ""},
                 {by == By::kStack ? std::string(row.name) : fitted_name(row.name)},
                 table.view.histogram ? Cell{bar('#', row.self, largest)} : Cell{row_place(row, by), Tone::kFaint}});
  }
  if (shown < table.rows.size()) {
    columns.row({{format_count(rest)},
                 {share(rest, table.event.total)},
                 {},
                 {},
                 {count_of(static_cast<int64_t>(table.rows.size() - shown), "more row"), Tone::kFaint}});
  }
  columns.write(text, "  ");
}

void write_rows_with_trees(Text& text, const Table& table, size_t shown) {
  const std::string prefix = table.view.by == By::kLabel ? table.view.label + "=" : "";
  int64_t rest = table.event.total;
  for (const analysis::Row& row : std::span(table.rows).first(shown)) {
    rest = checked_sub(rest, row.self);
    text.line(
        fmt::format("{}{}: {} ({})", prefix, row.name, format_count(row.self), share(row.self, table.event.total)),
        Tone::kStrong);
    if (!row.tree.empty()) write_tree(text, row.tree, table, "  ");
    text.line();
  }
  if (shown == table.rows.size()) return;
  text.line(fmt::format("{}: {} ({})", count_of(static_cast<int64_t>(table.rows.size() - shown), "more row"),
                        format_count(rest), share(rest, table.event.total)));
}

void write_heading(Text& text, const Table& table) {
  if (const auto command = table.metadata.find(profile::metadata::kCommand); command != table.metadata.end()) {
    text.line(command->second, Tone::kFaint);
  }
  text.line(fmt::format("{}: {}{}", event_title(table.event.name, table.event.unit), format_count(table.event.total),
                        table.approximate ? " (rows are approximate)" : ""),
            Tone::kStrong);
  std::vector<std::string> others;
  for (const analysis::EventTotal& event : table.events) {
    if (event.name != table.event.name) others.push_back(event.name + " " + format_count(event.total));
  }
  if (!others.empty()) text.line("also: " + join(others, ", "), Tone::kFaint);
  text.line();
}

}  // namespace

std::string render_text(const Table& table, const TextOptions& options) {
  Text text(options);
  write_heading(text, table);
  const size_t shown = table.view.histogram ? table.rows.size() : options.shown(table.rows.size());
  if (table.view.tree == analysis::View::Tree::kNone) {
    write_rows(text, table, shown);
  } else if (table.view.by == By::kLabel || table.view.by == By::kObject) {
    write_rows_with_trees(text, table, shown);
  } else {
    write_tree(text, table.tree, table, "  ");
  }
  if (!table.notes.empty()) text.line();
  for (const std::string& note : table.notes) text.line(note);
  return std::move(text).finish();
}

}  // namespace whyslow::report
