#include "formats/firefox/stack_pruning.h"

#include <algorithm>
#include <ranges>

#include "base/hash.h"

namespace whyslow::formats {

using profile::StackId;

PrunedStacks::PrunedStacks(const profile::Profile& profile, const IdVector<StackId, double>& sizes, size_t most) {
  if (sizes.size() <= most) return;
  IdVector<StackId, double> inclusive = sizes;
  for (const StackId stack : profile.stacks.ids() | std::views::reverse) {
    if (const StackId parent = profile.stacks[stack].parent) inclusive[parent] += inclusive[stack];
  }
  std::vector<double> ranked(inclusive.begin(), inclusive.end());
  std::ranges::sort(ranked, std::greater());
  if (ranked[most] == 0) return;

  // How many last frames hang from the kept part is known only afterwards.
  for (size_t wanted = most / 2;; wanted /= 2) {
    const double threshold = ranked[wanted];
    cuts_ = IdVector<StackId, Cut>(sizes.size());
    HashMap<std::pair<StackId, profile::FunctionId>, StackId> twins;
    size_t whole = 0;
    for (const StackId stack : profile.stacks.ids()) {
      const StackId parent = profile.stacks[stack].parent;
      if (inclusive[stack] == 0) continue;
      if (!parent || inclusive[parent] > threshold) {
        cuts_[stack].anchor = inclusive[stack] > threshold ? stack : parent;
        whole += inclusive[stack] > threshold || sizes[stack] > 0 ? 1 : 0;
        continue;
      }
      const StackId anchor = cuts_[stack].anchor = cuts_[parent].anchor;
      if (sizes[stack] == 0) continue;
      cuts_[stack].twin = twins.try_emplace({anchor, profile.stacks[stack].function}, stack).first->second;
    }
    if (whole + twins.size() > most && wanted > 0) continue;
    if (twins.empty()) cuts_ = {};
    return;
  }
}

}  // namespace whyslow::formats
