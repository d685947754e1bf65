#include "stats/signed_rank.h"
#include "stats/normal.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace whyslow::stats {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

size_t exact_rank_sums(size_t values, double tail) {
  std::vector<double> chance((values * (values + 1) / 4) + 1);
  chance[0] = 1;
  for (size_t rank = 1; rank <= values; ++rank) {
    for (size_t sum = chance.size(); sum-- > 0;)
      chance[sum] = (chance[sum] + (sum >= rank ? chance[sum - rank] : 0)) / 2;
  }
  size_t count = 0;
  for (double total = 0; count < chance.size() && (total += chance[count]) <= tail;) ++count;
  return count;
}

// The normal curve has the heavier tails, so this errs on the safe side.
size_t approximate_rank_sums(size_t values, double tail) {
  const auto n = static_cast<double>(values);
  const double spread = std::sqrt(n * (n + 1) * (2 * n + 1) / 24);
  return static_cast<size_t>(std::max(0.0, (n * (n + 1) / 4) - (normal_quantile_above(tail) * spread) + 0.5));
}

// Among the means of all pairs of values, each value with itself too, the one at `index` in rising order.
// It narrows a range by counting, since there may be millions of them.
double pair_mean_at(const std::vector<double>& sorted, size_t index) {
  double low = 2 * sorted.front();
  double high = 2 * sorted.back();
  while (low < high) {
    const double pivot = std::min(low + ((high - low) / 2), std::nextafter(high, low));
    size_t up_to_pivot = 0;
    double below = -kInfinity;
    double above = kInfinity;
    size_t end = sorted.size();
    for (size_t first = 0; first < sorted.size(); ++first) {
      end = std::max(end, first);
      while (end > first && sorted[first] + sorted[end - 1] > pivot) --end;
      up_to_pivot += end - first;
      if (end > first) below = std::max(below, sorted[first] + sorted[end - 1]);
      if (end < sorted.size()) above = std::min(above, sorted[first] + sorted[end]);
    }
    if (up_to_pivot > index) {
      high = below;
    } else {
      low = above;
    }
  }
  return low / 2;
}

}  // namespace

size_t unlikely_rank_sums(size_t values, double tail) {
  constexpr size_t kMostExact = 80;
  return values <= kMostExact ? exact_rank_sums(values, tail) : approximate_rank_sums(values, tail);
}

Interval centre_of(std::vector<double> values, double risk) {
  std::ranges::sort(values);
  const size_t means = values.size() * (values.size() + 1) / 2;
  const double centre = (pair_mean_at(values, (means - 1) / 2) + pair_mean_at(values, means / 2)) / 2;
  const size_t outside = unlikely_rank_sums(values.size(), risk / 2);
  if (outside == 0) return {-kInfinity, centre, kInfinity};
  return {pair_mean_at(values, outside - 1), centre, pair_mean_at(values, means - outside)};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

}  // namespace whyslow::stats
