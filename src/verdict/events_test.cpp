#include "verdict/events.h"

#include <gtest/gtest.h>

#include "verdict/limits.h"

namespace whyslow::verdict {
namespace {

const Limit kLimit{0.002, 0, "test"};

diff::Diff change(int64_t base, int64_t candidate, std::optional<diff::Noise> noise = {}) {
  return {.total = {base, candidate}, .rows = {{.cost = {base, candidate}}}, .noise = std::move(noise)};
}

TEST(Count, TheLimitItselfPasses) {
  EXPECT_EQ(judge_count(change(1000, 1002), kLimit), Verdict::kUnchanged);
  EXPECT_EQ(judge_count(change(1000, 1003), kLimit), Verdict::kRegressed);
  EXPECT_EQ(judge_count(change(1000, 997), kLimit), Verdict::kImproved);
}

TEST(Count, OneMoreAllocationPassesUnlessThereWereNone) {
  const Limit limit = default_limit("allocations", "count").value();
  EXPECT_EQ(judge_count(change(500, 501), limit), Verdict::kUnchanged);
  EXPECT_EQ(judge_count(change(0, 0), limit), Verdict::kUnchanged);
  EXPECT_EQ(judge_count(change(0, 1), limit), Verdict::kRegressed);
}

TEST(Count, NoiseNeitherRaisesNorHidesAnAlarm) {
  EXPECT_EQ(judge_count(change(1000, 1010, diff::Noise{.spread = 20}), kLimit), Verdict::kUnchanged);
  EXPECT_EQ(judge_count(change(1000, 1000, diff::Noise{.spread = 20, .steady_delta = 5}), kLimit), Verdict::kRegressed);
  EXPECT_EQ(judge_count(change(1000, 1010, diff::Noise{.spread = 20, .unsteady_share = 0.9}), kLimit),
            Verdict::kInconclusive);
}

TEST(Count, AsksForOnlyAsManyRunsAsTheDoubtNeeds) {
  EXPECT_EQ(runs_needed(change(1000, 1001), kLimit), 1);
  diff::Diff hidden = change(1000, 1000);
  hidden.rows = {{.cost = {500, 510}}, {.cost = {500, 490}}};
  EXPECT_EQ(runs_needed(hidden, kLimit), 3);
  EXPECT_EQ(runs_needed(change(1000, 1100, diff::Noise{.runs = 3, .spread = 1, .steady_delta = 100}), kLimit), 3);
  EXPECT_EQ(runs_needed(change(1000, 1010, diff::Noise{.runs = 3, .spread = 20}), kLimit), 5);
  EXPECT_EQ(runs_needed(change(1000, 1010, diff::Noise{.runs = 5, .spread = 20, .steady_delta = 9, .varying_delta = 9}),
                        kLimit),
            10);
}

}  // namespace
}  // namespace whyslow::verdict
