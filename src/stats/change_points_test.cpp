#include "stats/change_points.h"

#include <gmock/gmock.h>

#include <cmath>
#include <random>
#include <set>

#include "stats/bisection.h"

namespace whyslow::stats {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr double kLeast = 0.002;

std::vector<size_t> steps_in(const std::vector<double>& values) {
  std::vector<size_t> places;
  for (const Step& step : fit_change_points(values, kLeast).steps) places.push_back(step.at);
  return places;
}

TEST(ChangePointFit, ExactCountsNeedNoConfirmation) {
  EXPECT_THAT(steps_in({1000, 1000, 1010}), ElementsAre(2));
  EXPECT_THAT(steps_in({1000, 1010, 1010, 1010}), ElementsAre(1));
  EXPECT_THAT(steps_in({1000, 1000, 1100, 1100, 1000, 1000}), ElementsAre(2, 4));
  EXPECT_THAT(steps_in({1000, 1000, 1000, 1100, 1200, 1300, 1300, 1300}), ElementsAre(3, 4, 5));
  EXPECT_THAT(steps_in({8100, 8100, 8100, 7378, 7387, 7387}), ElementsAre(3));
  EXPECT_THAT(steps_in({1000, 1000, 1300, 1100, 1100}), ElementsAre(2, 3));
  EXPECT_THAT(steps_in({1000, 1100, 1150, 1150, 900, 950, 950}), ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(steps_in({0, 0, 0, 5, 5}), ElementsAre(3));
  const Step step =
      fit_change_points(std::vector<double>{1e6, 1e6 + 3, 1e6 + 7, 1'020'007, 1'020'000}, kLeast).steps.at(0);
  EXPECT_EQ(step.after - step.before, 20'000);
}

TEST(ChangePointFit, OneRepeatShowsThatABusyRangeIsExact) {
  EXPECT_THAT(
      steps_in({15'198'829, 14'776'450, 12'539'362, 12'539'362, 12'302'625, 12'199'027, 12'197'620, 12'210'892}),
      ElementsAre(1, 2, 4, 5));
  // Whole pages repeat by chance.
  std::vector<double> pages{2500, 2512, 2491, 2491, 2507, 2520, 2496, 2503};
  for (double& value : pages) value *= 4096;
  EXPECT_THAT(steps_in(pages), IsEmpty());
}

TEST(ChangePointFit, AStepNearTheStartOfANoisySeriesIsKept) {
  EXPECT_THAT(steps_in({150, 151, 100, 101, 99.5, 100.5, 99, 100.2, 101.1}), ElementsAre(2));
  EXPECT_THAT(steps_in({150, 100.3, 100, 101, 99.5, 100.5, 99, 100.2, 101.1}), IsEmpty());
}

TEST(ChangePointFit, SpecksSpikesAndFlipsAreNoSteps) {
  EXPECT_THAT(steps_in({1e6, 1e6, 1e6, 1'001'000, 1'001'000, 1'001'000}), IsEmpty());
  EXPECT_THAT(steps_in({1000, 1000, 1000, 1500, 1000, 1000, 1000, 1000, 1500}), IsEmpty());
  EXPECT_THAT(steps_in({0, 0, 0, 0}), IsEmpty());
  std::mt19937 random(1);
  std::vector<double> flipping(200);
  for (double& value : flipping) value = random() % 3 == 0 ? 1010 : 1000;
  EXPECT_THAT(steps_in(flipping), IsEmpty());
}

TEST(ChangePointFit, AFreshJumpInNoiseIsShownBeforeItIsBelieved) {
  EXPECT_THAT(steps_in({58, 59.1, 210.4, 208.3}), ElementsAre(2));
  const ChangePointFit fit =
      fit_change_points(std::vector<double>{100, 101, 99.5, 150, 100.5, 99, 100.2, 101.1, 150, 151}, kLeast);
  EXPECT_THAT(fit.steps, IsEmpty());
  EXPECT_THAT(fit.blips, ElementsAre(8, 9));
}

TEST(ChangePointFit, FiftySmallSlowdownsAreADriftBesideTheStep) {
  std::vector<double> values;
  for (int i = 0; i <= 50; ++i) values.push_back(1e6 * std::pow(1.0015, i) * (i >= 20 ? 1.1 : 1));
  EXPECT_THAT(steps_in(values), ElementsAre(20));
  EXPECT_NEAR(fit_change_points(values, kLeast).drift, std::pow(1.0015, 49) - 1, 1e-9);
}

TEST(NoiseFence, IsTheQuartileRuleOnNoise) {
  // The changes are 1%, 2%, 3% and 4% up, each undone at once: the quartiles are 0.017206 and 0.032115.
  const std::vector<double> values{100, 101, 100, 102, 100, 103, 100, 104, 100};
  EXPECT_NEAR(noise_fence(values, fit_change_points(values, kLeast)), 0.032115 + (3 * (0.032115 - 0.017206)), 1e-5);
}

TEST(NoiseFence, RealStepsDoNotRaiseItHoweverMany) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(-0.002, 0.002);
  for (const int every : {1, 2, 3, 10}) {
    std::vector<double> values;
    double level = 1e6;
    for (int i = 0; i < 60; ++i) {
      if (i % every == 0) level *= 1.05 + (5 * noise(random));
      values.push_back(level * (1 + noise(random)));
    }
    EXPECT_LT(noise_fence(values, fit_change_points(values, kLeast)), 0.009) << every;
  }
}

// A negative value cannot be measured.
std::vector<std::pair<size_t, size_t>> jumps_in(const std::vector<double>& values, size_t most_asked) {
  std::set<size_t> asked;
  std::vector<std::pair<size_t, size_t>> found;
  const auto value_at = [&](size_t at) {
    EXPECT_TRUE(asked.insert(at).second);
    return values.at(at) < 0 ? std::nullopt : std::optional(values[at]);
  };
  for (const Jump& jump : find_jumps(values.size() - 1, 0.5, value_at)) found.emplace_back(jump.from, jump.to);
  EXPECT_LE(asked.size(), most_asked);
  return found;
}

TEST(Narrowing, FindsOneStepAnywhereInLogarithmicTime) {
  for (size_t at = 1; at <= 64; ++at) {
    std::vector<double> values(65, 100);
    std::fill(values.begin() + static_cast<ptrdiff_t>(at), values.end(), at % 2 == 0 ? 110 : 90);
    EXPECT_THAT(jumps_in(values, 2 + 6), ElementsAre(std::pair(at - 1, at)));
  }
}

TEST(Narrowing, FindsSeveralStepsAndGoesRoundBrokenCommits) {
  EXPECT_THAT(jumps_in({10, 10, 13, -1, 13, 13, -1, -1, 20, 20}, 10), ElementsAre(std::pair(5, 8), std::pair(1, 2)));
  std::vector<double> slope(1025);
  for (size_t i = 0; i < slope.size(); ++i) slope[i] = static_cast<double>(i);
  EXPECT_EQ(jumps_in(slope, 20).size(), 1U);
}

}  // namespace
}  // namespace whyslow::stats
