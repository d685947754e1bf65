#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// What a series of measurements, one a commit, really did: its steps and its drift, apart from noise and outliers.
namespace whyslow::stats {

struct Step {
  size_t at = 0;  // The first value at the new level.
  double before = 0;
  double after = 0;
};

struct ChangePointFit {
  std::vector<double> levels;  // One for each value: what it would be without noise.
  std::vector<Step> steps;
  // Values far off their level. With noise, only the latest ones, which may yet prove to be a step.
  std::vector<size_t> blips;
  double noise = 0;  // The standard deviation of one value, as a fraction.
  double drift = 0;  // The change from the first level to the last that the steps leave unexplained; 0 if slight.
};

// `least` is the smallest change that matters, as a fraction.
ChangePointFit fit_change_points(std::span<const double> values, double least);

// Q3 + 3 IQR of the sizes of the relative changes between neighbours, without the steps and large changes that last.
double noise_fence(std::span<const double> values, const ChangePointFit& fit);

}  // namespace whyslow::stats
