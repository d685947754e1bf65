#pragma once

#include "report/json/json.h"
#include "results/history.h"

// The parts that `history --format json` and the server's API share.
namespace whyslow::report {

// A count stays a whole number.
Json value_json(std::optional<double> value);
Json to_json(const results::Commit& commit);
Json to_json(const results::Series& series);
Json to_json(const results::ChangePoint& change);
Json to_json(const std::optional<results::Drift>& drift);
// The commit, with how measuring it went.
Json to_json(const results::TrackedRun& run);
// All but the points.
Json summary_json(const results::Trend& trend);

}  // namespace whyslow::report
