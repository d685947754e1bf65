#include "verdict/gate.h"

#include <algorithm>

namespace whyslow::verdict {

Gate gate_of(const results::Results& results, results::Acceptance acceptance) {
  using results::Verdict;
  const auto has = [&](Verdict verdict) {
    return std::ranges::count(results.benchmarks, verdict, &results::Judgement::verdict) != 0;
  };
  const auto is_open = [](const results::Result& one) {
    return one.verdict == Verdict::kInconclusive && !one.supporting;
  };
  if (has(Verdict::kFailed) || (results.strict && std::ranges::any_of(results.results, is_open)))
    return Gate::kNotMeasured;
  if (has(Verdict::kRegressed) && acceptance == results::Acceptance::kNone) return Gate::kRegressed;
  return has(Verdict::kInconclusive) ? Gate::kNotMeasured : Gate::kPassed;
}

}  // namespace whyslow::verdict
