#include "analysis/costs.h"

#include <algorithm>

#include "base/checked.h"
#include "base/hash.h"
#include "profile/events.h"
#include "profile/subtree_costs.h"

namespace whyslow::analysis {

using profile::FunctionId;
using profile::LocationId;
using profile::StackId;

Costs::Costs(const profile::Profile& profile, profile::EventId event)
    : profile_(profile), event_(event), library_(profile), self_(profile.functions.size()) {
  const profile::Event& kind = profile.events[event];
  if (profile::events::is_allocation(kind.name) || kind.unit == profile::events::kProbeUnit) blame_callers();
  for (size_t row = 0; row < profile.samples.size(); ++row) {
    add_to(self_[blame(profile.samples.keys[row].stack).function], profile.samples[event][row]);
  }
  if (profile.stack_calls.empty() && profile.edge_calls.empty()) return;
  calls_.resize(profile.functions.size());
  for (const StackId id : profile.stack_calls.ids())
    add_to(calls_[profile.stacks[id].function], profile.stack_calls[id]);
  for (size_t row = 0; profile.stack_calls.empty() && row < profile.edge_calls.size(); ++row) {
    add_to(calls_[profile.edges.keys[row].callee], profile.edge_calls[row]);
  }
}

// A stack's last function is the allocator or the probed one, so the search starts at its call site.
void Costs::blame_callers() {
  IdVector<StackId, Blame> own_caller(profile_.stacks.size());
  blames_.resize(profile_.stacks.size());
  for (const StackId id : profile_.stacks.ids()) {
    const profile::Stack& stack = profile_.stacks[id];
    if (!stack.parent) {
      blames_[id] = {id, stack.function, {}};
      continue;
    }
    const Blame caller{stack.parent, profile_.stacks[stack.parent].function,
                       stack.call_site ? profile_.outermost(stack.call_site) : LocationId()};
    if (const LocationId own = library_.first_own_frame(stack.call_site)) {
      own_caller[id] = {stack.parent, profile_.locations[own].function, own};
    } else {
      own_caller[id] = library_.holds(caller.function) ? own_caller[stack.parent] : caller;
    }
    blames_[id] = own_caller[id].function ? own_caller[id] : caller;
  }
}

Blame Costs::blame(StackId stack) const {
  return blames_.empty() ? Blame{stack, profile_.stacks[stack].function, {}} : blames_[stack];
}

IdVector<StackId, int64_t> Costs::subtree_costs() const { return profile::subtree_costs(profile_, event_); }

// Callgrind marks calls into a function that is already on the stack, and their edges have no cost. So the edges
// into a function are exact, while those out of it miss what it spent in a cycle. Other writers count every turn.
FunctionCosts Costs::inclusive_by_edges() const {
  FunctionCosts incoming(self_.size());
  FunctionCosts outgoing = self_;
  for (size_t row = 0; row < profile_.edges.size(); ++row) {
    const auto [caller, callee] = profile_.edges.keys[row];
    if (caller == callee) continue;
    add_to(incoming[callee], profile_.edges[event_][row]);
    add_to(outgoing[caller], profile_.edges[event_][row]);
  }
  for (const FunctionId id : incoming.ids()) {
    // A function can also be entered with no call: by a signal, or when collection starts.
    const int64_t measured = incoming[id] == 0 || incoming[id] < self_[id] ? outgoing[id] : incoming[id];
    incoming[id] = measured == self_[id] ? measured : std::min(measured, std::max(total(), self_[id]));
  }
  return incoming;
}

FunctionCosts Costs::inclusive() const {
  if (profile_.traits.shape != profile::Shape::kStacks) return inclusive_by_edges();
  const auto subtree = subtree_costs();
  IdVector<StackId, StackId> first_child(profile_.stacks.size());
  IdVector<StackId, StackId> next_sibling(profile_.stacks.size());
  StackId at;
  for (const StackId id : profile_.stacks.ids()) {
    const StackId parent = profile_.stacks[id].parent;
    next_sibling[id] = std::exchange(parent ? first_child[parent] : at, id);
  }
  FunctionCosts costs(profile_.functions.size());
  IdVector<FunctionId, uint32_t> times_on_stack(profile_.functions.size());
  while (at) {
    if (times_on_stack[profile_.stacks[at].function]++ == 0) add_to(costs[profile_.stacks[at].function], subtree[at]);
    StackId next = first_child[at];
    for (; !next && at; at = profile_.stacks[at].parent) {
      --times_on_stack[profile_.stacks[at].function];
      next = next_sibling[at];
    }
    at = next;
  }
  // A blamed function that was inlined is on no stack.
  for (const FunctionId id : costs.ids()) costs[id] = blames_callers() ? std::max(costs[id], self_[id]) : costs[id];
  return costs;
}

std::vector<LineCost> Costs::lines() const {
  std::vector<LineCost> lines;
  if (blames_callers()) {
    HashMap<LocationId, size_t> rows;
    for (size_t row = 0; row < profile_.samples.size(); ++row) {
      const Blame blamed = blame(profile_.samples.keys[row].stack);
      if (!blamed.location || profile_.samples[event_][row] == 0) continue;
      const auto [entry, added] = rows.try_emplace(blamed.location, lines.size());
      if (added) lines.push_back({blamed.function, blamed.location});
      add_to(lines[entry->second].cost, profile_.samples[event_][row]);
    }
  } else {
    for (size_t row = 0; row < profile_.lines.size(); ++row) {
      const LocationId location = profile_.lines.keys[row];
      const int64_t cost = profile_.lines[event_][row];
      if (cost != 0) lines.push_back({profile_.locations[profile_.outermost(location)].function, location, cost});
    }
  }
  FunctionCosts rest = self_;
  for (const LineCost& line : lines) rest[line.owner] = checked_sub(rest[line.owner], line.cost);
  for (const FunctionId id : rest.ids()) {
    if (rest[id] != 0) lines.push_back({id, {}, rest[id]});
  }
  return lines;
}

std::vector<Call> Costs::call_graph() const {
  std::vector<Call> calls;
  if (profile_.traits.shape != profile::Shape::kStacks) {
    calls.reserve(profile_.edges.size());
    for (size_t row = 0; row < profile_.edges.size(); ++row) {
      const auto [caller, callee] = profile_.edges.keys[row];
      if (caller != callee) calls.push_back({caller, callee, profile_.edge_calls[row], profile_.edges[event_][row]});
    }
    return calls;
  }
  const auto subtree = subtree_costs();
  HashMap<std::pair<FunctionId, FunctionId>, size_t> rows;
  for (const StackId id : profile_.stacks.ids()) {
    const profile::Stack& stack = profile_.stacks[id];
    const FunctionId caller = stack.parent ? profile_.stacks[stack.parent].function : stack.function;
    if (caller == stack.function) continue;
    const auto [entry, added] = rows.try_emplace({caller, stack.function}, calls.size());
    if (added) calls.push_back({caller, stack.function});
    add_to(calls[entry->second].inclusive, subtree[id]);
    if (!profile_.stack_calls.empty()) add_to(calls[entry->second].calls, profile_.stack_calls[id]);
  }
  return calls;
}

}  // namespace whyslow::analysis
