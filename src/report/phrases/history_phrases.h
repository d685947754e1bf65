#pragma once

#include <span>
#include <string>

#include "results/history.h"

// The parts of the reports on history, as plain text for any format.
namespace whyslow::report {

std::string abbreviated(const results::Commit& commit);
// "25,480,112", "12.34 ms" or "0.3239 ns".
std::string describe_value(double value, std::string_view unit);
// "+2.26%", or "from 0".
std::string describe_rise(double before, double after);
// "1,000 -> 1,020".
std::string describe_values(double before, double after, std::string_view unit);
// "or in the 3 commits before it without a value"; empty if there are none.
std::string describe_gap(const results::ChangePoint& change);
// From the first point to the last; without their noise, if there is a change to tell from it.
std::string describe_course(const results::Trend& trend);
// `blip` is one of the trend's own.
std::string describe_blip(const results::Trend& trend, const results::ChangePoint& blip);
std::string describe_drift(const results::Drift& drift);
// "does not build", or "parse failed".
std::string describe_failures(const results::TrackedRun& run);
// "42 commits, 3 series".
std::string describe_extent(const results::History& history);

// At most `most` values, each the median of its neighbours.
std::vector<double> thinned(std::span<const results::Point> points, size_t most);
// Changes within the series' limit stay low, so that noise does not look like news.
std::string sparkline(const results::Trend& trend);

// What was found, and how sure it is.
std::string describe_finding(const results::Bisection& bisection);
std::vector<std::string> describe_doubts(const results::Bisection& bisection);
std::string describe_effort(const results::Bisection& bisection);

}  // namespace whyslow::report
