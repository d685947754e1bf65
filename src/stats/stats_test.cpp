#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "stats/paired.h"

namespace whyslow::stats {
namespace {

// The critical values in any table of the two-sided test, which rejects at or below them.
TEST(SignedRank, MatchesThePublishedTables) {
  EXPECT_EQ(unlikely_rank_sums(5, 0.025), 0U);
  EXPECT_EQ(unlikely_rank_sums(10, 0.025), 8U + 1);
  EXPECT_EQ(unlikely_rank_sums(20, 0.025), 52U + 1);
  EXPECT_EQ(unlikely_rank_sums(20, 0.005), 37U + 1);
  EXPECT_EQ(unlikely_rank_sums(30, 0.005), 109U + 1);
  EXPECT_EQ(unlikely_rank_sums(50, 0.025), 434U + 1);
  EXPECT_NEAR(static_cast<double>(unlikely_rank_sums(100, 0.025)), 1955 + 1, 1);
}

RC_GTEST_PROP(SignedRank, AgreesWithListingEveryPair, ()) {
  const auto numbers = *rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(-20, 20)));
  std::vector<double> values;
  values.reserve(numbers.size());
  for (const int number : numbers) values.push_back(number / 7.0);
  std::vector<double> means;
  for (size_t i = 0; i < values.size(); ++i) {
    for (size_t j = i; j < values.size(); ++j) means.push_back((values[i] + values[j]) / 2);
  }
  std::ranges::sort(means);
  const Interval interval = centre_of(values, 0.05);
  const size_t outside = unlikely_rank_sums(values.size(), 0.025);
  RC_ASSERT(interval.centre == median(means));
  RC_ASSERT(interval.low == (outside == 0 ? -INFINITY : means[outside - 1]));
  RC_ASSERT(interval.high == (outside == 0 ? INFINITY : means[means.size() - outside]));
}

TEST(Paired, AChangeNeedsBothSupportAndSize) {
  EXPECT_EQ(answer_to({0.005, 0.02, 0.035}, 0.01), Answer::kMore);
  EXPECT_EQ(answer_to({-0.01, 0.05, 0.11}, 0.01), Answer::kUnclear);
  EXPECT_EQ(answer_to({0.004, 0.005, 0.006}, 0.01), Answer::kSame);
  EXPECT_EQ(answer_to({0.004, 0.009, 0.014}, 0.01), Answer::kUnclear);
  EXPECT_EQ(answer_to({-0.05, -0.03, -0.005}, 0.01), Answer::kLess);
  EXPECT_EQ(answer_to({-1, 0.5, INFINITY}, 0.01), Answer::kUnclear);
}

// Run times with heavy tails, slow drift, sudden changes of speed, and an advantage for whoever goes second.
class NoisyMachine {
 public:
  explicit NoisyMachine(uint64_t seed) : random_(seed) {}

  double time(double work, bool second) {
    drift_ += 0.0005 + (0.01 * (uniform() - 0.5));
    if (uniform() < 0.02) busy_ = !busy_;
    const double jitter = 0.04 * (uniform() + uniform() - 1);
    const double stall = uniform() < 0.1 ? 0.05 / std::pow(uniform(), 0.8) : 0;  // Pareto, with no variance.
    return work * std::exp(drift_ + jitter) * (busy_ ? 1.6 : 1) * (second ? 0.98 : 1) * (1 + stall);
  }

 private:
  double uniform() { return static_cast<double>((random_() >> 11U) + 1) * 0x1p-53; }

  std::mt19937_64 random_;
  double drift_ = 0;
  bool busy_ = false;
};

struct Simulated {
  Interval change;
  size_t pairs;
};

Simulated simulate(double slowdown, double limit, double risk, size_t budget, uint64_t seed) {
  NoisyMachine machine(seed);
  std::vector<double> base;
  std::vector<double> candidate;
  const auto take_pair = [&](Side first) {
    const bool candidate_first = first == kCandidate;
    if (candidate_first) candidate.push_back(machine.time(1 + slowdown, false));
    base.push_back(machine.time(1, candidate_first));
    if (!candidate_first) candidate.push_back(machine.time(1 + slowdown, true));
  };
  const double last = run_experiment({take_pair, [&](size_t pairs) { return pairs >= budget; },
                                      [&](double at) { return is_settled(paired_change(base, candidate, at), limit); }},
                                     risk, ~seed);
  return {paired_change(base, candidate, last), base.size()};
}

// Reports of 50 unchanged benchmarks, in which any is called a regression.
int false_alarms(int reports, double limit, double risk) {
  constexpr int kBenchmarks = 50;
  int alarms = 0;
  for (int report = 0; report < reports; ++report) {
    bool alarm = false;
    for (int benchmark = 0; benchmark < kBenchmarks; ++benchmark) {
      alarm |=
          answer_to(simulate(0, limit, risk, 40, (report * kBenchmarks) + benchmark).change, limit) == Answer::kMore;
    }
    alarms += alarm ? 1 : 0;
  }
  return alarms;
}

// With a limit of 0, the statistics alone must hold the line.
TEST(Paired, AnUnchangedSuiteRaisesAFalseAlarmInAtMostOneReportInAHundred) {
  const int alarms = false_alarms(1000, 0, kReportRisk / 50);
  RecordProperty("alarms_in_1000", alarms);
  EXPECT_LE(alarms, 10);
}

TEST(Paired, WithoutTheCorrectionItWouldRaiseMany) { EXPECT_GT(false_alarms(100, 0, kReportRisk), 5); }

TEST(Paired, CatchesFivePercentAndStopsEarly) {
  int caught = 0;
  size_t pairs = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const Simulated run = simulate(0.05, 0.01, kReportRisk / 50, 400, seed);
    caught += answer_to(run.change, 0.01) == Answer::kMore && run.change.low < 0.05 && run.change.high > 0.05 ? 1 : 0;
    pairs += run.pairs;
  }
  EXPECT_GE(caught, 198);
  EXPECT_LT(pairs / 200, 200U);
}

TEST(Paired, FewPairsDecideOnlyALargeChange) {
  const auto answer = [](const std::vector<double>& candidate) {
    return answer_to(paired_change(std::vector(candidate.size(), 1.0), candidate, kReportRisk / 50), 0.01);
  };
  EXPECT_EQ(answer({4, 4.4, 3.9}), Answer::kMore);
  EXPECT_EQ(answer({0.25, 0.2, 0.25}), Answer::kLess);
  EXPECT_EQ(answer({4, 4.4, 1.1}), Answer::kUnclear);
  EXPECT_EQ(answer({1.1, 1.1, 1.1, 1.1, 1.1}), Answer::kUnclear);
  EXPECT_EQ(answer({100, 100}), Answer::kUnclear);
}

}  // namespace
}  // namespace whyslow::stats
