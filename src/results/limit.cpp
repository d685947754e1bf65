#include "results/limit.h"

#include <algorithm>
#include <cmath>

namespace whyslow::results {

double Limit::allowance(double base) const {
  // A change of exactly the limit passes, however the percentage was rounded in binary.
  constexpr double kRounding = 1 + 1e-12;
  return base == 0 ? 0 : std::max(relative * std::abs(base) * kRounding, static_cast<double>(absolute));
}

}  // namespace whyslow::results
