#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

// Bisection on values, not on "good" and "bad": it finds each of several steps, and knows how much each explains.
namespace whyslow::stats {

// Two positions with no value between them.
struct Jump {
  size_t from = 0;
  size_t to = 0;
  double before = 0;
  double after = 0;
};

// The jumps that carry most of the change from position 0 to `last`, largest first; at least one. Those two must have
// values, and differ. `value_at` is asked at most once for a position, and has none for one that cannot be measured.
// Beyond the first jump, no stretch is searched that changes by no more than `noise`.
std::vector<Jump> find_jumps(size_t last, double noise, const std::function<std::optional<double>(size_t)>& value_at);

}  // namespace whyslow::stats
