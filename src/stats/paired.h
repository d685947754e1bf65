#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/side.h"
#include "stats/signed_rank.h"

// Comparing two noisy quantities by pairs of samples, taking no more pairs than needed. docs/timing.md explains it.
namespace whyslow::stats {

// The chance that any interval of one report misses the truth.
inline constexpr double kReportRisk = 0.01;

inline constexpr size_t kFewestPairs = 3;

// From base to candidate, as a fraction. With fewer pairs than that, it runs from -1 to infinity.
Interval paired_change(std::span<const double> base, std::span<const double> candidate, double risk);

enum class Answer { kSame, kLess, kMore, kUnclear };
// A change must be both real and larger than the limit. A fall counts if the rise that undoes it would.
Answer answer_to(const Interval& change, double limit);
// Whether the whole interval gives that answer, so that more pairs would be wasted.
bool is_settled(const Interval& change, double limit);

struct Experiment {
  std::function<void(Side first)> take_pair;
  // Must not depend on which side was the slower one.
  std::function<bool(size_t pairs)> budget_spent;
  std::function<bool(double risk)> settled;
};

// Takes pairs until the experiment is settled or its budget is spent, and returns the risk at which to judge it.
// Every look at the data is paid for out of `risk`, so stopping early adds no false alarms.
double run_experiment(const Experiment& experiment, double risk, uint64_t seed);

}  // namespace whyslow::stats
