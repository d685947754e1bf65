#include "diff/diff.h"

#include "base/checked.h"

namespace whyslow::diff {

std::optional<double> change_of(CostPair cost) {
  if (cost.delta() == 0) return 0.0;
  if (cost.base == 0) return std::nullopt;
  return static_cast<double>(cost.delta()) / static_cast<double>(magnitude(cost.base));
}

}  // namespace whyslow::diff
