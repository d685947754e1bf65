#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.h"
#include "report/diff_report.h"
#include "report/history_report.h"
#include "report/phrases/history_phrases.h"

namespace whyslow::report {
namespace {

using results::Trend;

Tone tone_of_rise(double before, double after) { return after > before ? Tone::kBad : Tone::kGood; }

std::string short_subject(const results::Commit& commit) {
  size_t end = 56;
  if (commit.subject.size() <= end) return commit.subject;
  for (end -= 3; end > 0 && (commit.subject[end] & 0xc0) == 0x80;) --end;
  return commit.subject.substr(0, end) + "...";
}

std::string series_title(const Trend& trend, bool with_machine) {
  const std::string title = trend.series.metric.title();
  return with_machine ? fmt::format("{} on {}", title, trend.series.machine->id()) : title;
}

void write_series_tables(Text& text, const std::vector<Trend>& trends, bool with_machine) {
  std::vector<std::pair<std::string, std::vector<const Trend*>>> tables;
  for (const Trend& trend : trends) {
    const results::Metric& metric = trend.series.metric;
    const std::string title = event_title(metric.event, metric.unit == "nanoseconds" ? "" : metric.unit);
    auto table = std::ranges::find(tables, title, [](const auto& entry) { return entry.first; });
    if (table == tables.end()) table = tables.insert(table, {title, {}});
    table->second.push_back(&trend);
  }
  for (const auto& [title, rows] : tables) {
    Columns columns("lrlrrl");
    columns.row({{"benchmark", Tone::kFaint},
                 {title, Tone::kFaint},
                 {"history", Tone::kFaint},
                 {"change", Tone::kFaint},
                 {"limit", Tone::kFaint}});
    for (const Trend* trend : rows) {
      const double first = trend->levels.front();
      const double last = trend->levels.back();
      columns.row(
          {{series_title(*trend, with_machine)},
           {describe_value(trend->points.back().value, trend->series.metric.unit)},
           {sparkline(*trend)},
           {describe_course(*trend), trend->moved() && first != last ? tone_of_rise(first, last) : Tone::kPlain},
           {format_percent(trend->limit.relative), Tone::kFaint},
           {trend->limit.source, Tone::kFaint}});
    }
    columns.write(text.line(), "  ");
  }
}

void write_step(Columns& columns, const results::ChangePoint& change, std::string_view unit,
                const std::string& remark) {
  columns.row({{describe_rise(change.before, change.after), tone_of_rise(change.before, change.after)},
               {abbreviated(*change.commit), Tone::kStrong},
               {short_subject(*change.commit)},
               {describe_values(change.before, change.after, unit), Tone::kFaint}});
  if (!remark.empty()) columns.note(2, {remark, Tone::kFaint});
}

void write_change_points(Text& text, const Trend& trend, bool with_machine, const TextOptions& options) {
  const results::Metric& metric = trend.series.metric;
  text.line().line(fmt::format("{}: {}", series_title(trend, with_machine), metric.event), Tone::kStrong);
  const size_t shown = options.shown(trend.change_points.size());
  if (const auto left_out = static_cast<int64_t>(trend.change_points.size() - shown); left_out > 0)
    text.line("  " + count_of(left_out, "earlier change point") + "; --top 0 shows all", Tone::kFaint);
  Columns columns("rlll");
  for (const results::ChangePoint& change : std::span(trend.change_points).last(shown))
    write_step(columns, change, metric.unit, describe_gap(change));
  for (const results::ChangePoint& blip : std::span(trend.blips).last(options.shown(trend.blips.size())))
    write_step(columns, blip, metric.unit, describe_blip(trend, blip));
  if (trend.drift)
    columns.summary({{format_change(trend.drift->change), tone_of_rise(0, trend.drift->change)}},
                    {describe_drift(*trend.drift)});
  columns.write(text, "  ");
}

void write_failed_runs(Text& text, const std::vector<results::TrackedRun>& runs, const TextOptions& options) {
  if (runs.empty()) return;
  text.line().line("Not measured", Tone::kStrong);
  Columns columns("lll");
  const size_t shown = options.shown(runs.size());
  for (const results::TrackedRun& run : std::span(runs).first(shown))
    columns.row({{abbreviated(*run.commit)}, {short_subject(*run.commit)}, {describe_failures(run), Tone::kBad}});
  if (shown < runs.size())
    columns.summary({}, {count_of(static_cast<int64_t>(runs.size() - shown), "earlier commit"), Tone::kFaint});
  columns.write(text, "  ");
}

}  // namespace

std::string render_text(const results::History& history, const TextOptions& options) {
  Text text(options);
  text.line(describe_extent(history), Tone::kStrong);
  std::map<std::string, std::string> machines;
  for (const Trend& trend : history.trends)
    machines.try_emplace(trend.series.machine->id(), trend.series.machine->description());
  for (const auto& [id, description] : machines)
    text.line(fmt::format("machine {}: {}", id, description), Tone::kFaint);
  write_series_tables(text, history.trends, machines.size() > 1);
  const results::ChangePoint* latest = nullptr;
  bool moved = false;
  for (const Trend& trend : history.trends) {
    if (!trend.moved()) continue;
    moved = true;
    write_change_points(text, trend, machines.size() > 1, options);
    if (!trend.change_points.empty() &&
        (latest == nullptr || trend.change_points.back().commit->place > latest->commit->place))
      latest = &trend.change_points.back();
  }
  if (!moved && !history.trends.empty()) text.line().line("  No change points, and no drift.", Tone::kFaint);
  write_failed_runs(text, history.failures, options);
  if (latest != nullptr) {
    text.line().line(fmt::format("  By function and line: whyslow history --explain {}..{}",
                                 abbreviated(*latest->previous), abbreviated(*latest->commit)),
                     Tone::kFaint);
  }
  if (std::ranges::any_of(history.trends, &Trend::has_older))
    text.line().line("  There are older results; --last 0 shows all.", Tone::kFaint);
  return std::move(text).finish();
}

std::string render_text(const results::Tracking& tracking, const TextOptions& options) {
  Text text(options);
  Columns columns("lll");
  const auto known = std::ranges::count_if(tracking.commits, &results::Tracking::Entry::already_stored);
  for (const results::Tracking::Entry& entry : tracking.commits) {
    if (entry.already_stored && known > 1 && entry.run.failures.empty()) continue;
    columns.row({{abbreviated(*entry.run.commit), Tone::kStrong},
                 {short_subject(*entry.run.commit)},
                 {describe_outcome(entry), entry.run.failures.empty() ? Tone::kPlain : Tone::kBad}});
  }
  for (const auto& [commit, failure] : tracking.skipped)
    columns.row(
        {{abbreviated(*commit), Tone::kStrong}, {short_subject(*commit)}, {"skipped: " + failure.cause, Tone::kBad}});
  columns.write(text, "");
  if (known > 0)
    text.line(fmt::format("Already stored: {}. --force measures again.", count_of(known, "commit")), Tone::kFaint);
  text.line(fmt::format("In {}, as machine {}.", tracking.database, tracking.machine.id()), Tone::kFaint);
  return std::move(text).finish();
}

std::string render_text(const results::Bisection& bisection, const TextOptions& options) {
  constexpr size_t kCauses = 5;
  const results::Metric& metric = bisection.metric;
  const auto& [good, bad] = std::pair(bisection.good, bisection.bad);
  Text text(options);
  text.add(fmt::format("{}: {}", metric.title(), metric.event), Tone::kStrong);
  text.line(fmt::format(" {} ({}) from {} to {}", describe_values(good.value, bad.value, metric.unit),
                        describe_rise(good.value, bad.value), abbreviated(*good.commit), abbreviated(*bad.commit)));
  text.line(describe_effort(bisection), Tone::kFaint).line().line(describe_finding(bisection));
  Columns columns("rlll");
  for (const results::ChangePoint& step : bisection.steps)
    write_step(columns, step, metric.unit, "by " + step.commit->author);
  columns.write(text, "  ");
  for (const std::string& doubt : describe_doubts(bisection)) text.line(doubt, Tone::kDoubtful);
  if (const auto& diff = bisection.diff) {
    text.line().add(abbreviated(*bisection.steps[0].commit) + ": ", Tone::kStrong);
    text.line(format_delta(diff->total.delta()) + " " + event_title(diff->event, diff->unit),
              tone_of_delta(diff->total.delta()));
    const size_t rows = options.rows_chosen ? options.most_rows : kCauses;
    write_causes(text, *diff, rows);
    write_sources(text, *diff, rows);
  }
  if (!bisection.reproduce.empty()) text.line().line("  Reproduce: " + bisection.reproduce, Tone::kFaint);
  return std::move(text).finish();
}

}  // namespace whyslow::report
