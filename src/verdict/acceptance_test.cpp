#include "verdict/acceptance.h"

#include <gmock/gmock.h>

namespace whyslow::verdict {
namespace {

results::Result risen(int64_t base, int64_t candidate, std::string event = "instructions", std::string name = "parse") {
  return {.benchmark = std::move(name),
          .event = std::move(event),
          .base = base,
          .candidate = candidate,
          .limit = results::Limit{.relative = 0.01},
          .verdict = results::Verdict::kRegressed};
}

results::Result risen_in_time(double low, double high) {
  results::Result result = risen(1000, 1000 + static_cast<int64_t>(500 * (low + high)), "time");
  result.timing = {.change = stats::Interval{low, (low + high) / 2, high}};
  return result;
}

// The first result is the basis. They go through their texts, as they do in use.
bool stays_accepted(const std::vector<results::Result>& accepted, const std::vector<results::Result>& later) {
  const auto regressions = [](const std::vector<results::Result>& list) {
    return Regressions(results::Results{.benchmarks = {{.benchmark = list[0].benchmark,
                                                        .verdict = results::Verdict::kRegressed,
                                                        .basis = list[0].event}},
                                        .results = list});
  };
  return Regressions::parse(regressions(accepted).brief_text(1000))
      .covers(Regressions::parse(regressions(later).text()));
}

TEST(Acceptance, HoldsForAboutThatSize) {
  EXPECT_TRUE(stays_accepted({risen(1000, 1050)}, {risen(1000, 1020)}));
  EXPECT_TRUE(stays_accepted({risen(1000, 1050)}, {risen(1000, 1060)}));
  EXPECT_FALSE(stays_accepted({risen(1000, 1050)}, {risen(1000, 1061)}));
  EXPECT_TRUE(stays_accepted({risen(1000, 2000)}, {risen(1000, 2090)}));
  EXPECT_FALSE(stays_accepted({risen(1000, 2000)}, {risen(1000, 2110)}));
  EXPECT_TRUE(stays_accepted({risen(0, 123'456'789)}, {risen(0, 123'456'789)}));
  EXPECT_FALSE(stays_accepted({risen(0, 5)}, {risen(0, 50)}));
}

TEST(Acceptance, OnAnotherBaseTheSameAmountOrShareIsTheSameRegression) {
  EXPECT_TRUE(stays_accepted({risen(1000, 1100)}, {risen(500, 600)}));
  EXPECT_TRUE(stays_accepted({risen(1000, 1100)}, {risen(3000, 3300)}));
  EXPECT_FALSE(stays_accepted({risen(1000, 1100)}, {risen(500, 650)}));
}

TEST(Acceptance, IsOfThatBenchmarkAndThoseEvents) {
  EXPECT_FALSE(stays_accepted({risen(1000, 1100)}, {risen(1000, 1020, "instructions", "print")}));
  EXPECT_FALSE(stays_accepted({risen(1000, 1100)}, {risen(1000, 1100), risen(1000, 1050, "peak_heap")}));
}

TEST(Acceptance, NoiseInTimeDoesNotUndoIt) {
  EXPECT_TRUE(stays_accepted({risen_in_time(0.2, 0.4)}, {risen_in_time(0.35, 0.6)}));
  EXPECT_FALSE(stays_accepted({risen_in_time(0.2, 0.4)}, {risen_in_time(0.5, 0.6)}));
  EXPECT_TRUE(stays_accepted({risen(1000, 1300)}, {risen(1000, 1300), risen_in_time(0.2, 0.4)}));
  EXPECT_TRUE(stays_accepted({risen(1000, 1300), risen_in_time(0.2, 0.4)}, {risen_in_time(0.3, 0.5)}));
}

}  // namespace
}  // namespace whyslow::verdict
