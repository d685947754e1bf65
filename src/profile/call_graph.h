#pragma once

#include <cstdint>
#include <vector>

#include "profile/profile.h"

namespace whyslow::profile {

struct CallGraph {
  profile::CostTable<profile::Edge> edges;  // Inclusive cost. An edge has a row for each site.
  std::vector<profile::LocationId> sites;   // Unset where unknown.
  std::vector<int64_t> calls;               // 0 where they were not counted.
};

// A profile's own edges, or those that its stacks add up to. A call into a function that is already on the stack
// gets no cost, so that the edges into a function add up to its inclusive cost.
CallGraph call_graph_of(const profile::Profile& profile);

}  // namespace whyslow::profile
