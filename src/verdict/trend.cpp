#include "verdict/trend.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "stats/change_points.h"
#include "verdict/events.h"
#include "verdict/limits.h"

namespace whyslow::verdict {
namespace {

std::vector<double> values_of(std::span<const Point> points) {
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), &Point::value);
  return values;
}

}  // namespace

Limit floor_of(const Metric& metric) {
  // An event that whyslow does not know is held to the limit of its kind.
  const std::string_view like = metric.unit == "nanoseconds" ? events::kTime : "instructions";
  return default_limit(metric.event, metric.unit).value_or(*default_limit(like, ""));
}

std::optional<Limit> learn_limit(const Metric& metric, std::span<const Point> points) {
  if (points.size() < kFewestToLearn) return std::nullopt;
  const std::vector<double> values = values_of(points.last(std::min(points.size(), kMostToLearn)));
  Limit limit = floor_of(metric);
  const double fence = stats::noise_fence(values, stats::fit_change_points(values, limit.relative));
  limit.source = fmt::format("{}history of {} commits", fence > limit.relative ? "" : "floor; ", values.size());
  limit.origin = results::LimitOrigin::kLearnt;
  limit.relative = std::max(limit.relative, fence);
  return limit;
}

Trend trend_of(Series series, std::vector<Point> points) {
  const Limit floor = floor_of(series.metric);
  stats::ChangePointFit fit = stats::fit_change_points(values_of(points), floor.relative);
  Trend trend{
      .levels = std::move(fit.levels), .noise = fit.noise, .limit = learn_limit(series.metric, points).value_or(floor)};
  // One more allocation among 500 is no news here either, though many such add up to a drift.
  double drift = 1 + fit.drift;
  for (const stats::Step& step : fit.steps) {
    if (step.before != 0 && std::abs(step.after - step.before) <= static_cast<double>(floor.absolute)) {
      drift *= step.after / step.before;
    } else {
      trend.change_points.push_back({points[step.at].commit, points[step.at - 1].commit, step.before, step.after});
    }
  }
  for (const size_t at : fit.blips) {
    if (at > 0 && judge_values(trend.levels[at], points[at].value, floor) != Verdict::kUnchanged)
      trend.blips.push_back({points[at].commit, points[at - 1].commit, trend.levels[at], points[at].value});
  }
  const double first = points.empty() ? 0 : trend.levels.front();
  if (first > 0 && judge_values(first, first * drift, floor) != Verdict::kUnchanged)
    trend.drift = {points.front().commit, drift - 1, points.back().commit->place - points.front().commit->place};
  trend.series = std::move(series);
  trend.points = std::move(points);
  return trend;
}

}  // namespace whyslow::verdict
