#include "diff/cancel/heap_layout.h"
#include <algorithm>
#include <cmath>
#include "base/checked.h"
#include "profile/events.h"
#include "runtimes/library_code.h"

namespace whyslow::diff {
namespace {

namespace events = profile::events;

// The calls of the allocator from one call stack, and their cost by function.
struct Context {
  CostPair calls;
  CostPair bytes;
  HashMap<GroupId, CostPair> costs;

  bool is_unchanged() const { return calls.delta() == 0 && bytes.delta() == 0; }
};

using Contexts = HashMap<uint64_t, Context>;

void add_contexts(const Matching& matching, Side which, Contexts& contexts) {
  const IndexedProfile& side = matching.sides[which];
  const profile::Profile& profile = side.profile();
  IdVector<profile::FunctionId, char> is_entry;
  for (const profile::FunctionId function : profile.functions.ids())
    is_entry.add(static_cast<char>(runtimes::is_allocator_entry(profile.name(function))));

  // Below the allocator's entry, a stack keeps the key that it had there.
  struct Place {
    uint64_t key = 0;
    bool in_allocator = false;
  };
  IdVector<profile::StackId, Place> places(profile.stacks.size());
  for (const profile::StackId id : profile.stacks.ids()) {
    const auto& [parent, function, call_site] = profile.stacks[id];
    Place& place = places[id] = parent ? places[parent] : Place();
    if (place.in_allocator) continue;
    place = {key_of(place.key, side.group_of(function).index()), is_entry[function] != 0};
    if (place.in_allocator) contexts[place.key].calls += only_on(which, profile.stack_calls[id]);
  }

  const profile::EventId bytes = profile.find_event(events::kAllocatedBytes);
  for (size_t row = 0; row < profile.samples.size(); ++row) {
    const profile::StackId stack = profile.samples.keys[row].stack;
    if (!places[stack].in_allocator) continue;
    Context& context = contexts[places[stack].key];
    context.bytes += only_on(which, profile.samples[bytes][row]);
    context.costs[side.group_of(profile.stacks[stack].function)] +=
        only_on(which, profile.samples[side.costs.event()][row]);
  }
}

bool can_tell(const IndexedProfile& side) {
  const profile::Profile& profile = side.profile();
  const std::string& event = profile.events[side.costs.event()].name;
  const auto tunes_allocator = [&](profile::FunctionId function) {
    return runtimes::is_allocator_control(profile.name(function));
  };
  return std::ranges::none_of(profile.functions.ids(), tunes_allocator) && !profile.stack_calls.empty() &&
         profile.find_event(events::kAllocatedBytes) && !side.is_sampled() &&
         (event == events::kInstructions || event == events::kEstimatedCycles);
}

}  // namespace

void mark_heap_layout(Ledger& ledger) {
  constexpr double kTrifle = 0.01;
  constexpr double kMostUnexplained = 0.1;
  // A program that takes more than twice the work is slower, whatever the reason.
  constexpr double kMostByLayout = 1;
  if (!std::ranges::all_of(ledger.matching.sides, can_tell)) return;
  Contexts contexts;
  for (const Side side : kBothSides) add_contexts(ledger.matching, side, contexts);

  double calls = 0;
  double changed_calls = 0;
  HashMap<GroupId, CostPair> by_layout;
  for (const auto& [key, context] : contexts) {
    const auto most = static_cast<double>(std::max(context.calls.base, context.calls.candidate));
    calls += most;
    if (!context.is_unchanged()) {
      changed_calls += most;
      continue;
    }
    for (const auto& [group, cost] : context.costs) by_layout[group] += cost;
  }
  const auto is_other_code = [&](const auto& entry) {
    return entry.second.delta() != 0 && !ledger.matching.has_same_code(entry.first);
  };
  double growth = 0;
  for (const auto& [group, cost] : by_layout) growth += static_cast<double>(cost.delta());
  const auto smaller = static_cast<double>(
      std::min(ledger.matching.sides[kBase].costs.total(), ledger.matching.sides[kCandidate].costs.total()));
  if (std::abs(growth) > kMostByLayout * smaller || changed_calls > kTrifle * calls ||
      std::ranges::any_of(by_layout, is_other_code))
    return;

  for (const auto& [group, cost] : by_layout) {
    const auto rest = static_cast<double>(magnitude(checked_sub(ledger.delta(group), cost.delta())));
    if (rest < kMostUnexplained * static_cast<double>(magnitude(cost.delta())))
      ledger.is_noise[group] = ledger.is_placement[group] = 1;
  }
}

}  // namespace whyslow::diff
