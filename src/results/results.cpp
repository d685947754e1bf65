#include "results/results.h"

#include <algorithm>

namespace whyslow::results {

Failure failure_of(const Error& error, std::string_view where) {
  return {where.empty() ? error.what() : std::string(where) + ", " + error.what(), error.remedy(), error.detail(),
          error.code()};
}

std::optional<double> Result::change() const {
  if (timing && timing->change) return timing->change->centre;
  return base && candidate ? diff::change_of({*base, *candidate}) : std::nullopt;
}

Verdict Results::verdict() const {
  for (const Verdict worst : {Verdict::kFailed, Verdict::kRegressed, Verdict::kInconclusive, Verdict::kImproved}) {
    if (std::ranges::find(benchmarks, worst, &Judgement::verdict) != benchmarks.end()) return worst;
  }
  return base ? Verdict::kUnchanged : Verdict::kMeasured;
}

ResultsByTitle by_title(const std::vector<Result>& results) {
  ResultsByTitle groups;
  for (const Result& result : results) groups[result.title()].push_back(&result);
  return groups;
}

}  // namespace whyslow::results
