#include "report/json/results_json.h"

#include <gmock/gmock.h>

#include "diff/compare_profiles.h"
#include "report/results_report.h"
#include "tests/support/profiles.h"
#include "verdict/judge.h"

namespace whyslow::report {
namespace {

results::Results one_regression() {
  results::Results all{
      .base = results::Source{"main"}, .candidate = {"topic"}, .warnings = {WarningCode::kOtherBuild, "Careful."}};
  all.results.push_back({.benchmark = "a",
                         .event = "instructions",
                         .unit = "count",
                         .base = 100,
                         .candidate = 150,
                         .limit = results::Limit{0.01, 0, "history", results::LimitOrigin::kLearnt},
                         .verdict = results::Verdict::kRegressed,
                         .diff = diff::compare_profiles(test::profile_of({"main 100"}),
                                                        test::profile_of({"main 100", "main;extra 50"}), {})});
  all.benchmarks = verdict::judge(all.results);
  return all;
}

TEST(ResultsJson, CodesAreWrittenAndReadBack) {
  const std::string text = render_json(one_regression());
  const results::Results read = parse_results(text, "results.json");
  EXPECT_EQ(render_json(read), text);
  EXPECT_TRUE(read.warnings.has(WarningCode::kOtherBuild));
  EXPECT_EQ(read.results.at(0).limit->origin, results::LimitOrigin::kLearnt);
  EXPECT_EQ(read.results.at(0).diff->rows.at(0).reasons.at(0).code, diff::ReasonCode::kOnlyInCandidate);
}

TEST(ResultsJson, AWarningWithACodeFromALaterReleaseKeepsItsWords) {
  const results::Results read =
      parse_results(replace_all(render_json(one_regression()), "other_build", "unheard_of"), "results.json");
  EXPECT_TRUE(read.warnings.has(Warning{WarningCode::kUnclassified, "Careful."}));
}

}  // namespace

}  // namespace whyslow::report
