#pragma once

#include <span>

#include "base/side.h"
#include "diff/detail/detail.h"
#include "diff/match/ledger.h"

namespace whyslow::diff {

// Who calls whom, on the given sides. What has no cost below it is left out.
struct Frames {
  std::vector<Detail::Node> tree;
  std::vector<Detail::Call> calls;
  IdVector<GroupId, std::optional<CostPair>> inclusive;
};

Frames frames_of_stacks(const Ledger& ledger, std::span<const Side> sides);
// These have no tree.
Frames frames_of_edges(const Ledger& ledger, std::span<const Side> sides);

}  // namespace whyslow::diff
