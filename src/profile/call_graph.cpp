#include "profile/call_graph.h"

#include "base/checked.h"
#include "base/hash.h"
#include "profile/subtree_costs.h"

namespace whyslow::profile {
namespace {

using namespace profile;

// One walk of the tree, without recursion, since stacks may be of any depth.
IdVector<StackId, char> find_reentries(const Profile& profile) {
  const size_t count = profile.stacks.size();
  IdVector<StackId, StackId> first_child(count);
  IdVector<StackId, StackId> next_sibling(count);
  StackId first_root;
  for (const StackId id : profile.stacks.ids()) {
    const StackId parent = profile.stacks[id].parent;
    next_sibling[id] = std::exchange(parent ? first_child[parent] : first_root, id);
  }
  IdVector<StackId, char> reenters(count);
  IdVector<FunctionId, uint32_t> active(profile.functions.size());
  for (StackId id = first_root; id;) {
    reenters[id] = static_cast<char>(active[profile.stacks[id].function]++ > 0);
    StackId next = first_child[id];
    for (; !next && id; id = profile.stacks[id].parent) {
      --active[profile.stacks[id].function];
      next = next_sibling[id];
    }
    id = next;
  }
  return reenters;
}

}  // namespace

CallGraph call_graph_of(const Profile& profile) {
  if (profile.traits.shape != Shape::kStacks) {
    return {profile.edges, std::vector<LocationId>(profile.edges.size()), profile.edge_calls};
  }
  CallGraph graph;
  HashMap<std::tuple<FunctionId, FunctionId, LocationId>, uint32_t> rows;
  IdVector<StackId, uint32_t> row_of(profile.stacks.size());
  for (const StackId id : profile.stacks.ids()) {
    const Stack& stack = profile.stacks[id];
    if (!stack.parent) continue;
    const Edge edge{profile.stacks[stack.parent].function, stack.function};
    const auto [entry, added] =
        rows.try_emplace({edge.caller, edge.callee, stack.call_site}, static_cast<uint32_t>(rows.size()));
    if (added) {
      graph.edges.keys.push_back(edge);
      graph.sites.push_back(stack.call_site);
      graph.calls.push_back(0);
    }
    row_of[id] = entry->second;
    if (!profile.stack_calls.empty()) add_to(graph.calls[entry->second], profile.stack_calls[id]);
  }
  const auto reenters = find_reentries(profile);
  for (const EventId event : profile.events.ids()) {
    const auto costs = subtree_costs(profile, event);
    std::vector<int64_t> column(graph.edges.size());
    for (const StackId id : profile.stacks.ids()) {
      if (profile.stacks[id].parent && reenters[id] == 0) add_to(column[row_of[id]], costs[id]);
    }
    graph.edges.columns.add(std::move(column));
  }
  return graph;
}

}  // namespace whyslow::profile
