#include "stats/normal.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <numbers>

namespace whyslow::stats {

double normal_quantile_above(double tail) {
  return std::numbers::sqrt2 * boost::math::erfc_inv(2 * std::clamp(tail, 1e-300, 0.5));
}

}  // namespace whyslow::stats
