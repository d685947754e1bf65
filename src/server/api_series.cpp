#include <fmt/core.h>

#include <algorithm>

#include "base/encodings.h"
#include "commands/history/stored_pair.h"
#include "report/json/history_json.h"
#include "report/json/results_json.h"
#include "report/phrases/history_phrases.h"
#include "server/api.h"
#include "store/comparisons.h"
#include "verdict/trend.h"

namespace whyslow::server {
namespace {

using report::Json;
using report::to_json;
using report::value_json;

Json joined(Json first, const Json& second) {
  first.update(second);
  return first;
}

Json row_json(Call& call, const commands::StoredPair& pair, const commands::StoredRow& row) {
  const auto& [base, candidate] = row.values;
  const auto profile_url = [&](Side side) -> Json {
    if (!row.bundles[side]) return {};
    return fmt::format("api/profile?project={}&series={}&commit={}", percent_encoded(call.store().project()),
                       row.series_ids[side], pair.commits[side]->hash);
  };
  Json json = to_json(row.series);
  json.erase("id");
  json.update({{"series", row.series.id},
               {"base", value_json(base)},
               {"candidate", value_json(candidate)},
               {"change", base && candidate ? report::or_null(results::relative_change(*base, *candidate)) : Json()},
               {"limit", row.limit.relative},
               {"limit_absolute", row.limit.absolute},
               {"limit_source", row.limit.source},
               {"verdict", results::name_of(row.verdict)},
               {"error", row.failure ? Json{{"code", enum_name(row.failure->code)},
                                            {"cause", row.failure->cause},
                                            {"remedy", row.failure->remedy}}
                                     : Json()},
               {"reproduce", report::or_null(row.reproduce)},
               {"base_profile", profile_url(kBase)},
               {"candidate_profile", profile_url(kCandidate)}});
  return json;
}

Warnings other_fingerprints(Call& call, const results::Series& shown) {
  Warnings warnings;
  for (const results::Series& other : call.store().series()) {
    if (other.metric != shown.metric || other.id == shown.id) continue;
    warnings.add(WarningCode::kOtherMachine,
                 fmt::format("Results from machine {} are in a series of their own, since it has {}.",
                             other.machine->id(), other.machine->differences_from(*shown.machine)));
  }
  return warnings;
}

}  // namespace

http::Reply list_projects(Call& call) {
  return json_reply({{"projects", store::projects_in(call.database())},
                     {"default", call.store().project()},
                     {"queue", call.has_queue()}});
}

http::Reply list_commits(Call& call) {
  constexpr size_t kUsual = 200;
  Json commits = Json::array();
  for (const results::CommitRef& commit : call.store().commits(call.window("limit", kUsual)))
    commits.push_back(to_json(call.store().runs(commit).at(0)));
  return json_reply({{"commits", std::move(commits)}});
}

http::Reply list_series(Call& call) {
  constexpr size_t kSparkline = 50;
  const auto history = call.overview();
  Json json{{"warnings", history->warnings.texts()},
            {"warning_codes", history->warnings.code_names()},
            {"failures", Json::array()},
            {"series", Json::array()}};
  for (const results::Trend& trend : history->trends) {
    json["series"].push_back(
        joined(report::summary_json(trend), {{"value", value_json(trend.points.back().value)},
                                             {"commit", trend.points.back().commit->hash},
                                             {"count", trend.points.size()},
                                             {"sparkline", report::thinned(trend.points, kSparkline)}}));
  }
  for (const results::TrackedRun& run : history->failures) json["failures"].push_back(to_json(run));
  return json_reply(json);
}

http::Reply chart_series(Call& call) {
  constexpr double kBandDeviations = 3;
  const results::Series series = call.series("id");
  store::SeriesWindow stretch = call.store().window_of(series, call.window("last", store::Window::kUsual));
  results::Trend trend = verdict::trend_of(series, std::move(stretch.points));
  trend.has_older = stretch.has_older;
  trend.limit = commands::limit_of(call.store(), series, call.config());
  const std::string profile = store::profile_name(series.metric);
  Json points = Json::array();
  for (size_t i = 0; i < trend.points.size(); ++i) {
    const auto& [commit, value] = trend.points[i];
    const auto bundle = store::Bundle::of(call.store(), *commit, *series.machine);
    const double level = trend.levels[i];
    points.push_back({{"commit", commit->hash},
                      {"place", commit->place},
                      {"time", commit->time},
                      {"subject", commit->subject},
                      {"value", value_json(value)},
                      {"level", level},
                      {"low", level * std::max(0.0, 1 - (kBandDeviations * trend.noise))},
                      {"high", level * (1 + (kBandDeviations * trend.noise))},
                      {"has_profile", bundle && bundle->has(profile)}});
  }
  const Warnings warnings = other_fingerprints(call, series);
  return json_reply(joined(
      report::summary_json(trend),
      {{"warnings", warnings.texts()}, {"warning_codes", warnings.code_names()}, {"points", std::move(points)}}));
}

http::Reply list_regressions(Call& call) {
  constexpr size_t kUsual = 50;
  const size_t most = call.window("limit", kUsual).most;
  const auto history = call.overview();
  std::vector<std::pair<const results::Trend*, const results::ChangePoint*>> rises;
  std::vector<const results::Trend*> drifting;
  for (const results::Trend& trend : history->trends) {
    if (trend.drift && trend.drift->change > 0) drifting.push_back(&trend);
    for (const results::ChangePoint& change : trend.change_points) {
      if (change.after > change.before) rises.emplace_back(&trend, &change);
    }
  }
  std::ranges::stable_sort(rises, std::greater(), [](const auto& rise) { return rise.second->commit->place; });
  std::ranges::stable_sort(drifting, std::greater(), [](const results::Trend* trend) { return trend->drift->change; });
  Json json{{"regressions", Json::array()}, {"drifts", Json::array()}};
  for (const auto& [trend, change] : std::span(rises).first(std::min(rises.size(), most)))
    json["regressions"].push_back(joined(to_json(trend->series), to_json(*change)));
  for (const results::Trend* trend : std::span(drifting).first(std::min(drifting.size(), most)))
    json["drifts"].push_back(joined(to_json(trend->series), to_json(trend->drift)));
  return json_reply(json);
}

http::Reply compare_commits(Call& call) {
  const BySide commits{call.commit("base"), call.commit("candidate")};
  const auto series = commands::chosen_series(call.store(), {.machine = call.request().parameter("machine")});
  const commands::StoredPair pair = commands::stored_pair(call.store(), commits, series, call.config());
  if (pair.rows.empty())
    throw NotFound("these two commits have no results to compare", "Choose others, or another machine.");
  const results::Results totals = pair.totals();
  Json results = Json::array();
  for (const commands::StoredRow& row : pair.rows) results.push_back(row_json(call, pair, row));
  return json_reply({{"base", to_json(*commits[kBase])},
                     {"candidate", to_json(*commits[kCandidate])},
                     {"verdict", results::name_of(totals.verdict())},
                     {"benchmarks", report::to_json(totals.benchmarks)},
                     {"warnings", pair.warnings.texts()},
                     {"warning_codes", pair.warnings.code_names()},
                     {"results", std::move(results)}});
}

http::Reply list_comparisons(Call& call) {
  constexpr size_t kUsual = 50;
  Json list = Json::array();
  for (const store::Comparison& one : store::recent_comparisons(call.database(), call.window("limit", kUsual).most)) {
    list.push_back({{"id", one.id},
                    {"project", one.project},
                    {"title", one.label.title},
                    {"url", one.label.url},
                    {"verdict", one.verdict},
                    {"time", one.stored_at / 1000},
                    {"page", comparison_page(one.id).substr(1)}});
  }
  return json_reply({{"comparisons", std::move(list)}});
}

}  // namespace whyslow::server
