#include "stats/welch.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace whyslow::stats {

double margin_of_difference(ErrorOfMean first, ErrorOfMean second) {
  const double error = std::hypot(first.standard_error, second.standard_error);
  double doubt = 0;  // One over the degrees of freedom.
  for (const ErrorOfMean& side : {first, second}) {
    if (side.runs > 1 && error > 0)
      doubt += std::pow(side.standard_error / error, 4) / static_cast<double>(side.runs - 1);
  }
  constexpr double kNegligible = 1e-9;
  constexpr double kNormalQuantile = 1.96;
  return error *
         (doubt > kNegligible ? boost::math::quantile(boost::math::students_t(1 / doubt), 0.975) : kNormalQuantile);
}

}  // namespace whyslow::stats
