#include "stats/change_points.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "stats/segments.h"

namespace whyslow::stats {
namespace {

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(rank);
  std::ranges::nth_element(values, below);
  const double above = below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return *below + ((rank - std::floor(rank)) * (above - *below));
}

// Of an even number, the middle one that is nearer to 0. A short series that stands still must read as doing so.
double modest_median(std::vector<double> values) {
  std::ranges::sort(values);
  const double low = values[(values.size() - 1) / 2];
  const double high = values[values.size() / 2];
  return low < 0 && high > 0 ? 0 : std::abs(low) < std::abs(high) ? low : high;
}

// Logarithms, on which equal percentages are equal distances; bent near 0 for a series that gets there.
class Scale {
 public:
  explicit Scale(std::span<const double> values) {
    for (const double value : values) {
      if (value != 0 && (unit_ == 0 || std::abs(value) < unit_)) unit_ = std::abs(value);
      bent_ |= value <= 0;
    }
    if (unit_ == 0) unit_ = 1;
  }

  double to(double value) const { return bent_ ? std::asinh(value / unit_) : std::log(value / unit_); }
  double from(double height) const { return unit_ * (bent_ ? std::sinh(height) : std::exp(height)); }

 private:
  double unit_ = 0;
  bool bent_ = false;
};

// Whether the values around the change into `at` fall cleanly into a before and an after. Noise seldom does that.
bool lasts(std::span<const double> values, size_t at) {
  constexpr size_t kWindow = 8;
  const size_t end = std::min(values.size(), std::max(at + (kWindow / 2), kWindow));
  const size_t begin = end - std::min(end, kWindow);
  const auto before = std::ranges::minmax(values.subspan(begin, at - begin));
  const auto after = std::ranges::minmax(values.subspan(at, end - at));
  return before.max < after.min || after.max < before.min;
}

// Whether a value from shortly before `at` comes up again shortly after.
bool is_undone(std::span<const double> heights, size_t at, double same) {
  constexpr size_t kReach = 6;
  const auto before = heights.first(at).last(std::min(at, kReach));
  const auto after = heights.subspan(at, std::min(heights.size() - at, kReach));
  return std::ranges::find_first_of(before, after, [&](double a, double b) { return std::abs(a - b) <= same; }) !=
         before.end();
}

// Noise hardly ever gives the same large count twice in a row, unless the values are coarse, like pages of memory.
bool has_telling_repeats(std::span<const double> values) {
  constexpr double kClose = 1e-6;
  constexpr size_t kValuesForEach = 16;
  int64_t grain = 0;
  size_t repeats = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    const double change = std::abs(values[i] - values[i - 1]);
    if (change != std::floor(change) || change >= 0x1p53) return false;
    grain = std::gcd(grain, static_cast<int64_t>(change));
    repeats += change <= kClose * values[i] ? 1 : 0;
  }
  return static_cast<double>(grain) <= kClose * values.front() && repeats > (values.size() - 1) / kValuesForEach;
}

// From the changes between neighbours, which a step or an outlier touches only once or twice. Heights that differ by no
// more than `same` are repeats.
double estimate_noise(std::span<const double> heights, double same, bool known_to_repeat) {
  constexpr size_t kShort = 16;
  std::vector<double> changes;
  for (size_t i = 1; i < heights.size(); ++i) changes.push_back(heights[i] - heights[i - 1]);
  // Noise seldom repeats a value. Where that is common, every change that is not undone is the code's, however many.
  const bool repeats =
      known_to_repeat || 4 * std::ranges::count_if(changes, [&](double change) { return std::abs(change) <= same; }) >=
                             std::ssize(changes);
  const double trend = repeats ? 0 : modest_median(changes);
  std::vector<double> sizes;
  std::vector<double> passing;
  for (size_t i = 1; i < heights.size(); ++i) {
    sizes.push_back(repeats && !is_undone(heights, i, same) ? 0 : std::abs(changes[i - 1] - trend));
    passing.push_back(lasts(heights, i) ? 0 : sizes.back());
  }
  // The upper quartile also sees a series that flips between two values. The divisors are the normal distribution's.
  double rough = modest_median(sizes) / 0.6745;
  if (heights.size() >= kShort) rough = std::max(rough, quantile(passing, 0.75) / 1.1503);
  double squares = 0;
  double count = 0;
  for (const double size : sizes) {
    if (size > 3.5 * rough) continue;
    squares += size * size;
    ++count;
  }
  return std::sqrt(squares / count) / std::numbers::sqrt2;
}

double running_median(std::span<const double> heights, size_t at) {
  const size_t width = heights.size() < 6 ? 3 : 5;
  const auto window = heights.subspan(std::min(at - std::min(at, width / 2), heights.size() - width), width);
  return quantile({window.begin(), window.end()}, 0.5);
}

class Fit {
 public:
  Fit(std::span<const double> values, double least) : values_(values), scale_(values), least_(least) {
    for (const double value : values) heights_.push_back(scale_.to(value));
    noise_ = estimate_noise(heights_, least / 100, has_telling_repeats(values));
    exact_ = noise_ < least / 20;
    kept_ = without_outliers();
    if (!exact_ && values.size() < kLong) noise_ = std::max(residual_noise(), noise_ / 2);
  }

  ChangePointFit run() const {
    const std::vector<Segment> segments = without_excursions();
    ChangePointFit fit{.noise = noise_};
    for (size_t i = 0; i < segments.size(); ++i) {
      const size_t end = i + 1 < segments.size() ? border(segments[i], segments[i + 1]) : values_.size();
      while (fit.levels.size() < end) fit.levels.push_back(level(segments[i], fit.levels.size()));
      const auto step = i + 1 < segments.size() ? step_at(end, segments[i], segments[i + 1]) : std::nullopt;
      if (step) fit.steps.push_back(*step);
    }
    if (const size_t at = exact_ ? 0 : end_of_other_start(fit.levels); at != 0) {
      const Step step{at, scale_.from(quantile({heights_.begin(), heights_.begin() + static_cast<ptrdiff_t>(at)}, 0.5)),
                      fit.levels[at]};
      std::fill_n(fit.levels.begin(), at, step.before);
      std::erase_if(fit.steps, [&](const Step& other) { return other.at <= at; });
      fit.steps.insert(fit.steps.begin(), step);
    }
    double stepped = 0;
    for (const Step& step : fit.steps) stepped += scale_.to(step.after) - scale_.to(step.before);
    fit.blips = blips(fit.levels);
    const double rest = scale_.to(fit.levels.back()) - scale_.to(fit.levels.front()) - stepped;
    if (std::abs(std::expm1(rest)) > std::max(least_, kLeastDeviations * noise_)) fit.drift = std::expm1(rest);
    return fit;
  }

 private:
  // A smaller step cannot be pinned to a commit, and counts towards the drift.
  static constexpr double kLeastDeviations = 2;
  static constexpr size_t kLong = 100;

  // In an exact series, it is set so that one value which moves by `least` pays for a segment of its own.
  Price price() const {
    const auto count = static_cast<double>(values_.size());
    if (exact_) return {.deviation = std::max(least_ / 8, 1e-9), .segment = 20, .slope = 20, .steepest = least_};
    // The noise is itself an estimate, so the price rises for a short series as Student's t does.
    const double freedom = 0.9 * (count - 1);
    const double segment = freedom * std::expm1((10.5 + std::log(count)) / freedom);
    return {
        .deviation = noise_, .segment = segment, .slope = 9, .steepest = std::max(least_, kLeastDeviations * noise_)};
  }

  // A running median follows a step at once, but not a spike.
  std::vector<Observation> without_outliers() const {
    const size_t count = heights_.size();
    const auto apart = [&](size_t a, size_t b) { return std::abs(heights_[a] - heights_[b]) > least_; };
    const auto is_spike = [&](size_t at) {
      if (!exact_) return std::abs(heights_[at] - running_median(heights_, at)) > 3.5 * noise_;
      // An exact value that does not come back to where it was is two steps.
      const size_t before = at == 0 ? 1 : at - 1;
      const size_t after = at + 1 == count ? before : at + 1;
      return apart(at, before) && apart(at, after) && !apart(before, after);
    };
    // Nothing has yet confirmed a change in the last value, but a series that never had a spike is believed.
    bool spiky = !exact_;
    for (size_t at = 1; at + 1 < count && !spiky; ++at) spiky = is_spike(at);
    std::vector<Observation> kept;
    for (size_t at = 0; at < count; ++at) {
      if (!spiky || !is_spike(at)) kept.push_back({at, heights_[at]});
    }
    if (kept.empty()) kept.push_back({0, quantile(heights_, 0.5)});
    return kept;
  }

  // In a short series, the change at a step is a good part of the first estimate.
  double residual_noise() const {
    constexpr double kLenientPrice = 10;
    Price lenient = price();
    lenient.segment = kLenientPrice;
    const std::vector<Segment> segments = partition(kept_, lenient).segments;
    double squares = 0;
    auto segment = segments.begin();
    for (const Observation& one : kept_) {
      if (one.index > segment->last) ++segment;
      squares += std::pow(one.height - segment->at(one.index), 2);
    }
    const double freedom = static_cast<double>(kept_.size()) + 1 - (2 * static_cast<double>(segments.size()));
    return freedom < 2 ? noise_ : std::sqrt(squares / freedom);
  }

  // In noise, a few values that leave the level and come back are outliers that happen to stand together.
  std::vector<Segment> without_excursions() const {
    constexpr size_t kLongestExcursion = 3;
    std::vector<Segment> segments = partition(kept_, price()).segments;
    std::vector<Observation> rest = kept_;
    for (size_t i = 1; i + 1 < segments.size() && !exact_; ++i) {
      const Segment& middle = segments[i];
      const double in = middle.start - segments[i - 1].at(middle.first);
      const double out = segments[i + 1].start - middle.at(middle.last);
      if (middle.count > kLongestExcursion || in * out > 0) continue;
      std::erase_if(rest,
                    [&](const Observation& one) { return one.index >= middle.first && one.index <= middle.last; });
    }
    return rest.size() == kept_.size() ? segments : partition(rest, price()).segments;
  }

  // An outlier beside a step misleads the running median, so the place is settled on all values, with a cap on what
  // any one of them can cost.
  size_t border(const Segment& left, const Segment& right) const {
    constexpr double kCap = 3;
    const size_t reach =
        exact_ ? 0 : std::min<size_t>({3, (left.last - left.first) / 2, (right.last - right.first) / 2});
    const auto cost = [&](const Segment& segment, size_t at) {
      return std::pow(std::min(std::abs(heights_[at] - segment.at(at)), kCap * price().deviation), 2);
    };
    size_t best = right.first + reach;
    double gain = 0;
    for (size_t at = best - 1; at > left.last - reach; --at) {
      gain += cost(left, at) - cost(right, at);
      if (gain <= 0 && (gain < 0 || at < right.first)) continue;
      best = at;
      gain = 0;
    }
    return best;
  }

  // 1 for a value far above its level, -1 for one far below.
  int far_side(size_t at, const std::vector<double>& levels) const {
    constexpr double kFarDeviations = 6;
    const double distance = heights_[at] - scale_.to(levels[at]);
    return std::abs(distance) <= std::max(least_, kFarDeviations * noise_) ? 0 : distance > 0 ? 1 : -1;
  }

  // Two first values that stand far apart pass for outliers, and no later commit will come to confirm them. 0 if none
  // do.
  size_t end_of_other_start(const std::vector<double>& levels) const {
    const int side = far_side(0, levels);
    size_t at = 0;
    while (side != 0 && at < levels.size() && far_side(at, levels) == side) ++at;
    return at >= 2 && at < levels.size() ? at : 0;
  }

  std::vector<size_t> blips(const std::vector<double>& levels) const {
    std::vector<size_t> found;
    for (size_t at = values_.size(); at-- > 0;) {
      if (far_side(at, levels) != 0) {
        found.push_back(at);
      } else if (!exact_) {
        break;
      }
    }
    std::ranges::reverse(found);
    return found;
  }

  double level(const Segment& segment, size_t at) const {
    const bool stands =
        exact_ && at >= segment.first && at <= segment.last && std::abs(heights_[at] - segment.at(at)) <= least_ / 2;
    return stands ? values_[at] : scale_.from(segment.at(at));
  }

  std::optional<Step> step_at(size_t at, const Segment& left, const Segment& right) const {
    const Step step{at, level(left, at - 1), level(right, at)};
    // In noise, a step of just `least` is as likely to look smaller as larger.
    const double smallest = exact_ ? least_ * (1 + 1e-9) : std::max(least_ / 2, kLeastDeviations * noise_);
    return std::abs(step.after - step.before) > smallest * std::abs(step.before) ? std::optional(step) : std::nullopt;
  }

  std::span<const double> values_;
  Scale scale_;
  double least_;
  std::vector<double> heights_;
  std::vector<Observation> kept_;
  double noise_ = 0;
  bool exact_ = false;  // Its noise is nothing beside the changes that matter, as with most counts.
};

}  // namespace

ChangePointFit fit_change_points(std::span<const double> values, double least) {
  if (values.size() < 3) return {.levels = {values.begin(), values.end()}};
  return Fit(values, least).run();
}

double noise_fence(std::span<const double> values, const ChangePointFit& fit) {
  std::vector<double> passing;
  std::vector<double> lasting;
  for (size_t at = 1; at < values.size(); ++at) {
    if (values[at - 1] == 0 || std::ranges::binary_search(fit.steps, at, {}, &Step::at)) continue;
    (lasts(values, at) ? lasting : passing).push_back(std::abs((values[at] / values[at - 1]) - 1));
  }
  const auto fence = [&] {
    const double upper = quantile(passing, 0.75);
    return upper + (3 * (upper - quantile(passing, 0.25)));
  };
  // Now and then noise looks as if it lasted. Without those changes, the limit would come out too low.
  std::ranges::copy_if(lasting, std::back_inserter(passing), [first = fence()](double size) { return size <= first; });
  return fence();
}

}  // namespace whyslow::stats
