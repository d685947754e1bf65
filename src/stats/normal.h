#pragma once

namespace whyslow::stats {

// The value that a standard normal variable exceeds with this probability.
double normal_quantile_above(double tail);

}  // namespace whyslow::stats
