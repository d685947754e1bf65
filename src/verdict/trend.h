#pragma once

#include <span>

#include "results/history.h"

namespace whyslow::verdict {

using results::Limit;
using results::Metric;
using results::Point;
using results::Series;
using results::Trend;

// How many of a series' latest points a limit is learnt from, at least and at most.
inline constexpr size_t kFewestToLearn = 10;
inline constexpr size_t kMostToLearn = 100;

// What applies without history, and what no learnt limit goes below.
Limit floor_of(const Metric& metric);

// The points are oldest first. Unset if there are too few.
std::optional<Limit> learn_limit(const Metric& metric, std::span<const Point> points);

// Drift is measured from the first point.
Trend trend_of(Series series, std::vector<Point> points);

}  // namespace whyslow::verdict
