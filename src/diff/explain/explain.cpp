#include "diff/explain/explain.h"

#include <algorithm>
#include <map>

#include "base/checked.h"
#include "diff/explain/edits.h"
#include "profile/events.h"

namespace whyslow::diff {
namespace {

using profile::StackId;

constexpr size_t kLongestPath = 200;

// Part of a row's cost, on its way up its stack.
struct StackSlice {
  Side side;
  StackId stack;
  int64_t cost;
  profile::LabelSetId labels;
  profile::LocationId call_site;  // In the function of `stack`, of the call that the slice came up through.
};

struct Step {
  GroupId group;
  double share = 1;
  std::optional<Caller> caller;  // Where it made the call, if that is the program's own code.
  std::optional<Caller> edited;  // The same for the innermost function there that the change edited.
};

// The key whose cost changed most in the given direction, with that change.
template <class Key>
std::pair<Key, int64_t> largest_change(const std::map<Key, CostPair>& costs, int direction) {
  std::pair<Key, int64_t> largest{};
  for (const auto& [key, cost] : costs) {
    if (direction > 0 ? cost.delta() > largest.second : cost.delta() < largest.second) largest = {key, cost.delta()};
  }
  return largest;
}

double share_carried(int64_t delta, CostPair whole) {
  return whole.delta() == 0 ? 1 : std::clamp(static_cast<double>(delta) / static_cast<double>(whole.delta()), 0.0, 1.0);
}

class Explainer {
 public:
  Explainer(const Ledger& ledger, LineMap& map, GroupId group)
      : matching_(ledger.matching), map_(map), group_(group), direction_(ledger.delta(group) > 0 ? 1 : -1) {}

  Explanation explain(GroupId holder, std::vector<StackSlice> slices) const {
    Explanation explanation;
    add_calls(explanation, holder);
    add_size(explanation, slices);
    explanation.path_estimated = std::ranges::any_of(matching_.sides, [](const IndexedProfile& side) {
      return side.profile().traits.shape != profile::Shape::kStacks;
    });
    std::vector<Step> steps = explanation.path_estimated ? climb_edges(holder) : climb_stacks(std::move(slices));
    if (holder != group_ && (steps.empty() || steps.front().group != holder)) steps.insert(steps.begin(), {holder});
    if (steps.empty() || steps.front().group != group_) steps.insert(steps.begin(), {group_});

    if (is_library(group_)) {
      const auto own = std::ranges::find_if(steps, [](const Step& step) { return step.caller.has_value(); });
      if (own != steps.end()) explanation.responsible = own->caller;
    } else if (explanation.calls && explanation.calls->delta() != 0 && !map_.was_edited(group_)) {
      const auto step = std::ranges::find_if(steps, [](const Step& one) { return one.edited.has_value(); });
      if (step != steps.end() && step->edited->touched) explanation.responsible = step->edited;
    }
    // What calls main, or starts a thread, is the same in every program.
    const auto main = std::ranges::find_if(steps, [&](const Step& step) {
      return matching_.name(step.group) == "main" || matching_.name(step.group).ends_with("::main");
    });
    if (main != steps.end()) steps.erase(main + 1, steps.end());
    if (std::ranges::any_of(steps, [&](const Step& step) { return !is_library(step.group); })) {
      while (is_library(steps.back().group)) steps.pop_back();
    }
    explanation.path_share = steps.back().share;
    std::ranges::reverse(steps);
    for (const Step& step : steps) explanation.path.emplace_back(matching_.name(step.group));
    return explanation;
  }

 private:
  bool is_library(GroupId group) const { return matching_.is_library(group); }

  void add_calls(Explanation& explanation, GroupId holder) const {
    if (holder != group_ || !matching_.groups[group_].name.empty()) return;
    CostPair calls;
    for (const Side side : kBothSides) {
      const UnitId unit = matching_.groups[group_].units[side];
      if (!matching_.sides[side].counts_calls() || (unit && !matching_.runs_on(side, group_))) return;
      if (unit) on(side, calls) = matching_.sides[side].units[unit].calls;
    }
    if (calls != CostPair()) explanation.calls = calls;
  }

  void add_size(Explanation& explanation, const std::vector<StackSlice>& slices) const {
    const analysis::Costs& costs = matching_.sides[kCandidate].costs;
    if (!profile::events::is_allocation(costs.profile().events[costs.event()].name)) return;
    std::map<int64_t, CostPair> by_size;
    for (const StackSlice& slice : slices) {
      const profile::Label* size = matching_.sides[slice.side].profile().find_label(slice.labels, "size");
      if (size != nullptr && !size->text) by_size[size->number] += only_on(slice.side, slice.cost);
    }
    const auto [size, delta] = largest_change(by_size, direction_);
    if (delta != 0) explanation.size = size;
    explanation.size_delta = delta;
  }

  GroupId group_at(const StackSlice& slice) const {
    const IndexedProfile& side = matching_.sides[slice.side];
    return slice.stack ? side.group_of(side.profile().stacks[slice.stack].function) : GroupId();
  }

  Caller caller_at(Side side, profile::LocationId frame) const {
    const profile::Profile& profile = matching_.sides[side].profile();
    const profile::Location& site = profile.locations[frame];
    const PlacedLine placed = map_.place_frame(side, frame).value_or(PlacedLine{{side, site.file, site.line}});
    return {std::string(profile.name(site.function)), map_.path(placed.key.side, placed.key.file), placed.key.line,
            placed.touched};
  }

  Step step_through(GroupId group, double share, const std::vector<StackSlice>& slices) const {
    const Side which = direction_ > 0 ? kCandidate : kBase;
    const IndexedProfile& side = matching_.sides[which];
    const StackSlice* largest = nullptr;
    for (const StackSlice& slice : slices) {
      if (slice.side == which && (largest == nullptr || slice.cost > largest->cost)) largest = &slice;
    }
    Step step{group, share};
    auto at = largest == nullptr ? profile::LocationId() : side.costs.library().first_own_frame(largest->call_site);
    if (at) step.caller = caller_at(which, at);
    if (!at && !is_library(group)) step.caller = {std::string(matching_.name(group))};
    for (const auto& locations = side.profile().locations; at && !step.edited; at = locations[at].inlined_into) {
      if (map_.was_edited(side.group_of(locations[at].function))) step.edited = caller_at(which, at);
    }
    return step;
  }

  // Follows, frame by frame, the caller through which most of the change came.
  std::vector<Step> climb_stacks(std::vector<StackSlice> slices) const {
    CostPair whole;
    for (const StackSlice& slice : slices) whole += only_on(slice.side, slice.cost);
    // Before moves were cancelled, the cost on these stacks may have gone the other way.
    const int direction = whole.delta() == 0 ? direction_ : whole.delta() > 0 ? 1 : -1;
    std::vector<Step> steps;
    while (steps.size() < kLongestPath) {
      std::map<GroupId, CostPair> by_caller;
      for (const StackSlice& slice : slices) by_caller[group_at(slice)] += only_on(slice.side, slice.cost);
      const auto [caller, delta] = largest_change(by_caller, direction);
      if (!caller) break;
      std::erase_if(slices, [&, chosen = caller](const StackSlice& slice) { return group_at(slice) != chosen; });
      steps.push_back(step_through(caller, share_carried(delta, whole), slices));
      for (StackSlice& slice : slices) {
        while (group_at(slice) == caller) {
          const profile::Stack& frame = matching_.sides[slice.side].profile().stacks[slice.stack];
          slice.call_site = frame.call_site;
          slice.stack = frame.parent;
        }
      }
    }
    return steps;
  }

  std::vector<Step> climb_edges(GroupId at) const {
    std::vector<Step> steps{{at}};
    while (steps.size() < kLongestPath) {
      std::map<GroupId, CostPair> by_caller;
      CostPair whole;
      for (const Side which : kBothSides) {
        const IndexedProfile& side = matching_.sides[which];
        const UnitId unit = matching_.groups[steps.back().group].units[which];
        for (const Neighbour& caller : unit ? side.callers(unit) : std::span<const Neighbour>()) {
          by_caller[side.units[caller.unit].group] += only_on(which, caller.inclusive);
          whole += only_on(which, caller.inclusive);
        }
      }
      for (const Step& step : steps) by_caller.erase(step.group);
      // Higher up, other changes may outweigh this one; an only caller is right all the same.
      const auto [caller, delta] = by_caller.size() == 1 ? std::pair(by_caller.begin()->first, whole.delta())
                                                         : largest_change(by_caller, direction_);
      if (!caller) break;
      steps.push_back(step_through(caller, steps.back().share * share_carried(delta, whole), {}));
    }
    return steps;
  }

  const Matching& matching_;
  LineMap& map_;
  GroupId group_;
  int direction_;
};

// The out-of-line function whose stacks hold the change of a row that was taken out of its callers.
GroupId holder_of(const Ledger& ledger, GroupId group) {
  for (size_t depth = 0; depth < kLongestPath; ++depth) {
    const Transfer* largest = nullptr;
    for (const Transfer& transfer : ledger.transfers) {
      const bool carries_change =
          transfer.why != Transfer::Why::kCallEdge && (transfer.cost.delta() > 0) == (ledger.delta(group) > 0);
      if (transfer.function != group || !(carries_change || transfer.why == Transfer::Why::kBlame)) continue;
      if (largest == nullptr || magnitude(transfer.cost.delta()) > magnitude(largest->cost.delta()))
        largest = &transfer;
    }
    if (largest == nullptr) break;
    group = largest->caller;
  }
  return group;
}

}  // namespace

void explain_rows(const Ledger& ledger, LineMap& map, std::span<Row> rows) {
  std::vector<GroupId> holders;
  HashMap<GroupId, std::vector<StackSlice>> slices;
  for (const Row& row : rows) {
    holders.push_back(holder_of(ledger, row.group));
    slices[holders.back()];
  }
  for (const Side which : kBothSides) {
    const IndexedProfile& side = ledger.matching.sides[which];
    const auto& samples = side.profile().samples;
    for (size_t row = 0; row < samples.size(); ++row) {
      const int64_t cost = samples[side.costs.event()][row];
      const analysis::Blame blame = side.costs.blame(samples.keys[row].stack);
      const auto found = cost == 0 ? slices.end() : slices.find(side.group_of(blame.function));
      if (found != slices.end())
        found->second.push_back({which, blame.stack, cost, samples.keys[row].labels, blame.location});
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (ledger.is_noise[rows[i].group] != 0 || ledger.delta(rows[i].group) == 0) continue;
    rows[i].explanation = Explainer(ledger, map, rows[i].group).explain(holders[i], slices[holders[i]]);
  }
  find_edited_calls(ledger, map, rows);
  note_recompiled(ledger, map, holders, rows);
}

}  // namespace whyslow::diff
