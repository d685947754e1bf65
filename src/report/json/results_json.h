#pragma once

#include "report/json/json.h"
#include "results/results.h"

namespace whyslow::report {

Json to_json(const results::Results& results, bool with_diffs);

Json to_json(const std::vector<results::Cause>& causes);
Json to_json(const std::vector<results::Judgement>& benchmarks);

}  // namespace whyslow::report
