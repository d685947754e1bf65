#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/events.h"
#include "stats/signed_rank.h"

namespace whyslow::results {

// The samples behind a result that was measured natively.
struct Timing {
  std::vector<double> base;  // Empty, or one for each of the candidate's: they are pairs.
  std::vector<double> candidate;
  // As fractions. With too few pairs, it runs from -1 to infinity. Unset without a base, and for an event that is only
  // shown and may well be 0.
  std::optional<stats::Interval> change;
  size_t comparisons = 0;  // How many intervals share the report's risk.

  bool is_bounded() const;
  // The base's is its median. The candidate's is that moved by the change, which drift cannot bias.
  double typical_base() const;
  double typical_candidate() const;
  // What would have counted as a change, given this much noise. Unset if nothing would have.
  std::optional<double> smallest_visible(double limit) const;
};

}  // namespace whyslow::results
