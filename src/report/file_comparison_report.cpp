#include "report/file_comparison_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/encodings.h"
#include "base/numbers.h"
#include "base/text.h"
#include "report/json/json.h"
#include "report/phrases/results_phrases.h"

namespace whyslow::report {
namespace {

using results::ComparedBenchmark;
using results::FileComparison;
using results::Unjudged;

constexpr size_t kComparedColumns = 6;
using ComparedCells = std::array<std::string, kComparedColumns>;

Json exact_if_whole(double value) {
  return value == std::trunc(value) && std::abs(value) < 0x1p63 ? Json(static_cast<int64_t>(value)) : Json(value);
}

Json exact_or_null(std::optional<double> value) { return value ? exact_if_whole(*value) : Json(nullptr); }

std::string_view match_of(const ComparedBenchmark& row) {
  if (row.unjudged == Unjudged::kRemoved) return "removed";
  if (row.base_name.empty()) return "added";
  return row.base_name == row.name ? "same" : "renamed";
}

std::string compared_title(const FileComparison& comparison) {
  const auto rows = std::ssize(comparison.rows);
  return fmt::format(
      "{}: {}{}", comparison.event.empty() ? "nothing measured" : comparison.event, count_of(rows, "benchmark"),
      comparison.other_events.empty() ? "" : fmt::format(" (also: {})", join(comparison.other_events, ", ")));
}

ComparedCells compared_headings(const FileComparison& comparison) {
  const bool has_errors =
      std::ranges::any_of(comparison.rows, [](const ComparedBenchmark& row) { return row.error.has_value(); });
  return {"benchmark", "base", "candidate", "change", has_errors ? "error" : "", ""};
}

std::string compared_remark(const ComparedBenchmark& row, const FileComparison& comparison) {
  std::vector<std::string> parts;
  if (row.event != comparison.event) parts.push_back("in " + row.event);
  if (match_of(row) == "renamed") parts.push_back("was " + row.base_name);
  if (row.is_within_error()) parts.emplace_back("within error");
  // A failure's cause may be long, and is among the warnings.
  if (row.unjudged == Unjudged::kFailed) {
    parts.emplace_back("failed");
  } else if (row.unjudged == Unjudged::kAdded || row.unjudged == Unjudged::kRemoved) {
    parts.push_back(fmt::format("{}: {}", match_of(row), row.reason));
  } else if (row.unjudged != Unjudged::kNo) {
    parts.push_back(row.reason);
  }
  return join(parts, ", ");
}

ComparedCells compared_cells(const ComparedBenchmark& row, const FileComparison& comparison) {
  const std::string& unit = row.unit;
  const auto value = [&](std::optional<double> cost) {
    if (!cost) return std::string("-");
    if (unit != "nanoseconds" && *cost == std::trunc(*cost)) return format_count(std::llround(*cost));
    return describe_quantity(*cost, std::min(row.base.value_or(*cost), row.candidate.value_or(*cost)), unit);
  };
  const auto change = row.change();
  return {row.name,
          value(row.base),
          value(row.candidate),
          change                      ? format_change(*change)
          : row.base && row.candidate ? "from 0"
                                      : "",
          row.error && row.base > 0 ? "±" + format_percent(*row.error / row.base.value_or(1)) : "",
          compared_remark(row, comparison)};
}

Tone compared_tone(const ComparedBenchmark& row) {
  if (row.is_unmeasured()) return Tone::kBad;
  if (!row.base || !row.candidate || row.delta() == 0 || row.is_within_error()) return Tone::kPlain;
  return row.delta() > 0 ? Tone::kBad : Tone::kGood;
}

// Benchmarks differ in size, so for a reader the relative change ranks them. Failures lead.
std::vector<const ComparedBenchmark*> by_change(const FileComparison& comparison) {
  std::vector<const ComparedBenchmark*> rows;
  rows.reserve(comparison.rows.size());
  for (const ComparedBenchmark& row : comparison.rows) rows.push_back(&row);
  std::ranges::stable_sort(rows, std::greater(), [](const ComparedBenchmark* row) {
    const double size = std::abs(row->change().value_or(row->base && row->candidate ? INFINITY : 0));
    return std::tuple(row->is_unmeasured(), compared_tone(*row) != Tone::kPlain, !row->base || !row->candidate, size);
  });
  return rows;
}

std::string more_benchmarks(size_t count) { return count_of(static_cast<int64_t>(count), "more benchmark"); }

}  // namespace

std::string render_text(const FileComparison& comparison, const TextOptions& options) {
  Text text(options);
  text.line(compared_title(comparison), Tone::kStrong).line();
  Columns columns("lrrrrl");
  std::vector<Cell> headings;
  for (const std::string& heading : compared_headings(comparison)) headings.push_back({heading, Tone::kFaint});
  columns.row(std::move(headings));
  const std::vector<const ComparedBenchmark*> rows = by_change(comparison);
  const size_t shown = options.rows_chosen ? options.shown(rows.size()) : rows.size();
  for (size_t row = 0; row < shown; ++row) {
    const ComparedCells cells = compared_cells(*rows[row], comparison);
    const Tone tone = compared_tone(*rows[row]);
    columns.row({{cells[0]}, {cells[1]}, {cells[2]}, {cells[3], tone}, {cells[4], Tone::kFaint}, {cells[5], tone}});
  }
  columns.write(text, "  ");
  if (shown < rows.size()) text.line("  " + more_benchmarks(rows.size() - shown), Tone::kFaint);
  return std::move(text).finish();
}

std::string render_json(const FileComparison& comparison) {
  Json rows = Json::array();
  double base_total = 0;
  double candidate_total = 0;
  for (const ComparedBenchmark& row : comparison.rows) {
    if (row.delta() && row.event == comparison.event) {
      base_total += row.base.value_or(0);
      candidate_total += row.candidate.value_or(0);
    }
    rows.push_back({{"name", row.name},
                    {"base_name", or_null(row.base_name)},
                    {"file", nullptr},
                    {"line", nullptr},
                    {"event", or_null(row.event)},
                    {"unit", or_null(row.unit)},
                    {"base", exact_or_null(row.base)},
                    {"candidate", exact_or_null(row.candidate)},
                    {"delta", exact_or_null(row.delta())},
                    {"change", or_null(row.change())},
                    {"error", or_null(row.error)},
                    {"match", match_of(row)},
                    {"reason", or_null(row.reason)},
                    {"failure", or_null(row.failure)}});
  }
  return dump({{"schema", kSchema},
               {"event", comparison.event},
               {"unit", comparison.unit},
               {"by", "benchmark"},
               {"base_total", exact_if_whole(base_total)},
               {"candidate_total", exact_if_whole(candidate_total)},
               {"delta", exact_if_whole(candidate_total - base_total)},
               {"warnings", comparison.warnings.texts()},
               {"warning_codes", comparison.warnings.code_names()},
               {"rows", std::move(rows)}});
}

std::string render_markdown(const FileComparison& comparison, const MarkdownOptions& options) {
  const std::vector<const ComparedBenchmark*> rows = by_change(comparison);
  const ComparedCells headings = compared_headings(comparison);
  const size_t most = options.rows_allowed(rows.size());
  return largest_that_fits(most, options.most_bytes, [&](size_t shown) {
    constexpr size_t kLongestTitle = 500;
    std::string page = md::text(compared_title(comparison).substr(0, kLongestTitle)) + "\n\n" +
                       md::header({headings.begin(), headings.end()}, "lrrrrl");
    for (size_t row = 0; row < shown; ++row) {
      const ComparedCells cells = compared_cells(*rows[row], comparison);
      page += md::row({md::code(cells[0]), cells[1], cells[2],
                       compared_tone(*rows[row]) == Tone::kBad && !cells[3].empty() ? md::bold(cells[3]) : cells[3],
                       cells[4], md::text(cells[5])});
    }
    if (shown < rows.size()) page += "\n" + more_benchmarks(rows.size() - shown) + ".\n";
    constexpr size_t kMostWarnings = 10;
    for (const Warning& warning : comparison.warnings | std::views::take(std::min(kMostWarnings, shown)))
      page += "\n> " + md::text(warning.text) + "\n";
    return page;
  });
}

std::string render_html(const FileComparison& comparison) {
  const auto table_row = [](const ComparedCells& cells, std::string_view tag, Tone tone) {
    std::string row = fmt::format("<tr{}>", tone == Tone::kBad    ? " class=bad"
                                            : tone == Tone::kGood ? " class=good"
                                                                  : "");
    for (const std::string& cell : cells) row += fmt::format("<{0}>{1}</{0}>", tag, html_escaped(cell));
    return row + "</tr>\n";
  };
  std::string body = "<table>\n" + table_row(compared_headings(comparison), "th", Tone::kPlain);
  for (const ComparedBenchmark* row : by_change(comparison)) {
    body += table_row(compared_cells(*row, comparison), "td", compared_tone(*row));
  }
  body += "</table>\n";
  for (const std::string& warning : comparison.warnings.texts()) body += "<p>" + html_escaped(warning) + "</p>\n";
  constexpr std::string_view kStyle =
      ":root{color-scheme:light dark;font:15px system-ui,sans-serif}body{margin:2em}h1{font-size:1.2em}"
      "table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
      "th,td{padding:.3em .8em;text-align:right;border-bottom:1px solid #8884}"
      "tr>:first-child,tr>:last-child{text-align:left;overflow-wrap:anywhere}"
      ".bad>:nth-child(n+4){color:#d1453b}.good>:nth-child(n+4){color:#2b9348}";
  return fmt::format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content=\"width=device-width\">\n"
      "<title>whyslow: {0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n{2}</html>\n",
      html_escaped(compared_title(comparison)), kStyle, body);
}

}  // namespace whyslow::report
