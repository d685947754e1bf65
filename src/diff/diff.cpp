#include "diff/diff.h"

#include "base/checked.h"

namespace whyslow::diff {

bool is_heap_layout(const Row& row) { return !row.reasons.empty() && row.reasons[0].code == ReasonCode::kHeapLayout; }

int64_t delta_of_heap_layout(const Diff& diff) {
  int64_t delta = 0;
  for (const Row& row : diff.rows) add_to(delta, is_heap_layout(row) ? row.cost.delta() : 0);
  return delta;
}

std::optional<double> change_of(CostPair cost) {
  if (cost.delta() == 0) return 0.0;
  if (cost.base == 0) return std::nullopt;
  return static_cast<double>(cost.delta()) / static_cast<double>(magnitude(cost.base));
}

}  // namespace whyslow::diff
