#include "diff/match/ledger.h"

#include <algorithm>

#include "base/checked.h"

namespace whyslow::diff {

Ledger::Ledger(const Matching& matched)
    : matching(matched),
      costs(matched.groups.size()),
      is_noise(matched.groups.size()),
      is_placement(matched.groups.size()) {
  for (const Side which : kBothSides) {
    const IndexedProfile& side = matching.sides[which];
    for (const MergedFunction& unit : side.units) add_to(on(which, costs[unit.group]), unit.self);
    lines[which].reserve(side.lines.size());
    for (const auto& [owner, location, cost] : side.lines) {
      const bool is_own_frame = !location || side.costs.blames_callers();
      lines[which].push_back(
          {side.group_of(owner), location, is_own_frame ? location : side.profile().outermost(location), cost});
    }
  }
}

void Ledger::transfer(const Transfer& transfer) {
  costs[transfer.function] += transfer.cost;
  costs[transfer.caller] += {checked_sub(0, transfer.cost.base), checked_sub(0, transfer.cost.candidate)};
  transfers.push_back(transfer);
}

std::vector<GroupId> Ledger::movers(size_t most) const {
  std::vector<std::pair<uint64_t, GroupId>> changed;
  for (const GroupId group : costs.ids()) {
    if (is_noise[group] == 0 && delta(group) != 0) changed.emplace_back(magnitude(delta(group)), group);
  }
  const auto end = changed.begin() + static_cast<ptrdiff_t>(std::min(most, changed.size()));
  std::ranges::partial_sort(changed, end, [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first > b.first : matching.sorts_before(a.second, b.second);
  });
  std::vector<GroupId> groups;
  for (auto at = changed.begin(); at != end; ++at) groups.push_back(at->second);
  return groups;
}

}  // namespace whyslow::diff
