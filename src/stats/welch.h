#pragma once

#include <cstddef>

namespace whyslow::stats {

struct ErrorOfMean {
  double standard_error = 0;
  size_t runs = 0;  // That it was estimated from. Below 2, it is taken as exact.
};

// Half the width of the 95% interval of the difference of two independent means, by Welch's t.
double margin_of_difference(ErrorOfMean first, ErrorOfMean second);

}  // namespace whyslow::stats
