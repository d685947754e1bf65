#include "stats/bisection.h"

#include <algorithm>
#include <set>

namespace whyslow::stats {
namespace {

class Narrowing {
 public:
  explicit Narrowing(const std::function<std::optional<double>(size_t)>& value_at) : value_at_(value_at) {}

  std::vector<Jump> run(size_t last, double noise) {
    constexpr double kWorthSearching = 0.2;
    constexpr size_t kMostJumps = 5;
    const Jump whole{0, last, *value_at_(0), *value_at_(last)};
    direction_ = whole.after > whole.before ? 1 : -1;
    std::vector<Jump> jumps{descend(whole)};
    while (!aside_.empty() && jumps.size() < kMostJumps) {
      const auto largest = std::ranges::max_element(aside_, {}, [&](const Jump& jump) { return rise(jump); });
      const Jump stretch = *largest;
      aside_.erase(largest);
      if (rise(stretch) <= std::max(noise, kWorthSearching * rise(whole))) break;
      // A slope halves with each split, and is given up; a step stays whole.
      const auto halves = split(stretch);
      if (halves) aside_.insert(aside_.end(), {halves->first, halves->second});
      if (!halves) jumps.push_back(stretch);
    }
    std::ranges::stable_sort(jumps, std::greater(), [&](const Jump& jump) { return rise(jump); });
    return jumps;
  }

 private:
  double rise(const Jump& jump) const { return direction_ * (jump.after - jump.before); }

  Jump descend(Jump stretch) {
    while (const auto halves = split(stretch)) {
      const bool in_first = rise(halves->first) >= rise(halves->second);
      aside_.push_back(in_first ? halves->second : halves->first);
      stretch = in_first ? halves->first : halves->second;
    }
    return stretch;
  }

  // Broken commits come in rows, so the next try is the middle of the longest untried row, not a neighbour.
  std::optional<std::pair<Jump, Jump>> split(const Jump& stretch) {
    while (true) {
      std::pair<size_t, size_t> widest{0, 0};
      size_t from = stretch.from;
      const auto consider = [&](size_t to) {
        if (to - from > widest.second - widest.first) widest = {from, to};
        from = to;
      };
      std::for_each(broken_.upper_bound(stretch.from), broken_.lower_bound(stretch.to), consider);
      consider(stretch.to);
      if (widest.second - widest.first < 2) return std::nullopt;
      const size_t middle = (widest.first + widest.second) / 2;
      if (const auto value = value_at_(middle))
        return std::pair(Jump{stretch.from, middle, stretch.before, *value},
                         Jump{middle, stretch.to, *value, stretch.after});
      broken_.insert(middle);
    }
  }

  const std::function<std::optional<double>(size_t)>& value_at_;
  double direction_ = 1;
  std::vector<Jump> aside_;  // The halves that were not followed.
  std::set<size_t> broken_;
};

}  // namespace

std::vector<Jump> find_jumps(size_t last, double noise, const std::function<std::optional<double>(size_t)>& value_at) {
  return Narrowing(value_at).run(last, noise);
}

}  // namespace whyslow::stats
