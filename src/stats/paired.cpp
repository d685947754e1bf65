#include "stats/paired.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace whyslow::stats {
namespace {

constexpr std::array<size_t, 15> kLooks{3, 6, 10, 16, 24, 36, 54, 80, 120, 180, 270, 400, 600, 1000, 1700};
constexpr size_t kMostPairs = 3000;

// Ranks cannot reach a small risk with a dozen pairs or fewer, however large the change, so there its size speaks.
// Noise is taken to be far worse than on any usable machine: Laplace's, with one pair in 30 off by a factor of 2. Then
// n pairs all exceed the truth by `margin` with a chance of (exp(-margin / kNoise) / 2)^n.
Interval by_extremes(const std::vector<double>& logs, double centre, double risk) {
  constexpr double kNoise = 0.2;
  const double margin = kNoise * std::max(0.0, (std::log(2 / risk) / static_cast<double>(logs.size())) - std::log(2));
  return {std::ranges::min(logs) - margin, centre, std::ranges::max(logs) + margin};
}

}  // namespace

Interval paired_change(std::span<const double> base, std::span<const double> candidate, double risk) {
  constexpr double kSmallest = 1e-3;  // A clock may read 0.
  std::vector<double> ratios(base.size());
  for (size_t i = 0; i < ratios.size(); ++i)
    ratios[i] = std::log(std::max(candidate[i], kSmallest) / std::max(base[i], kSmallest));
  Interval logs = centre_of(ratios, risk);
  if (!std::isfinite(logs.high) && ratios.size() >= kFewestPairs) logs = by_extremes(ratios, logs.centre, risk);
  return {std::expm1(logs.low), std::expm1(logs.centre), std::expm1(logs.high)};
}

Answer answer_to(const Interval& change, double limit) {
  if (change.low > 0 && change.centre > limit) return Answer::kMore;
  if (change.high < 0 && change.centre < -limit / (1 + limit)) return Answer::kLess;
  // A narrow interval that reaches just past the limit on the good side hides nothing that matters.
  const bool narrow = change.low >= -limit || change.high - change.low <= 2 * limit || change.high < 0;
  return change.high <= limit && narrow ? Answer::kSame : Answer::kUnclear;
}

bool is_settled(const Interval& change, double limit) {
  return change.low > limit || change.high < -limit || (change.low >= -limit && change.high <= limit);
}

double run_experiment(const Experiment& experiment, double risk, uint64_t seed) {
  // The last look matters most, so it has half of the risk to itself.
  const double last_risk = risk / 2;
  const double early_risk = last_risk / kLooks.size();
  std::mt19937_64 coin(seed);
  for (size_t pairs = 1;; ++pairs) {
    experiment.take_pair((coin() & 1U) != 0 ? kCandidate : kBase);
    if (pairs == kMostPairs || experiment.budget_spent(pairs)) return last_risk;
    if (std::ranges::binary_search(kLooks, pairs) && experiment.settled(early_risk)) return early_risk;
  }
}

}  // namespace whyslow::stats
