#include "diff/cancel/inlined_frames.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/checked.h"

namespace whyslow::diff {
namespace {

using profile::LocationId;

constexpr size_t kLeadingRows = 200;

// A line's cost, seen as part of one of the inlined functions that it lies in.
struct InlinedPart {
  Side side;
  Ledger::Line* line;
  LocationId frame;
};

double size_of(int64_t delta) { return static_cast<double>(magnitude(delta)); }

// Innermost first, stopping short of the frame that has the cost now.
template <class Visit>
void for_each_inner_frame(const IndexedProfile& side, const Ledger::Line& line, Visit visit) {
  const auto& locations = side.profile().locations;
  for (LocationId at = line.location; at != line.frame; at = locations[at].inlined_into)
    visit(at, locations[at].function);
}

bool is_still_inside(const Ledger& ledger, const InlinedPart& part) {
  bool inside = false;
  for_each_inner_frame(ledger.matching.sides[part.side], *part.line,
                       [&](LocationId frame, profile::FunctionId) { inside |= frame == part.frame; });
  return inside;
}

CostPair sum_of(const std::vector<InlinedPart>& parts) {
  CostPair sum;
  for (const InlinedPart& part : parts) sum += only_on(part.side, part.line->cost);
  return sum;
}

void lift(Ledger& ledger, GroupId function, GroupId caller, const std::vector<InlinedPart>& parts, Transfer::Why why) {
  ledger.transfer({function, caller, sum_of(parts), why});
  for (const InlinedPart& part : parts) {
    part.line->group = function;
    part.line->frame = part.frame;
  }
}

void lift_if_it_cancels(Ledger& ledger, GroupId function, const std::vector<InlinedPart>& copies) {
  std::map<GroupId, std::vector<InlinedPart>> by_caller;
  for (const InlinedPart& part : copies) {
    if (part.line->group != function && is_still_inside(ledger, part)) by_caller[part.line->group].push_back(part);
  }
  const int64_t own_delta = ledger.delta(function);
  std::erase_if(by_caller, [&](const auto& entry) {
    const int64_t delta = sum_of(entry.second).delta();
    return delta == 0 || (delta > 0) == (own_delta > 0) || ledger.matching.has_same_code(entry.first);
  });
  double saved = size_of(own_delta);
  int64_t net = own_delta;
  for (const auto& [caller, parts] : by_caller) {
    const int64_t delta = sum_of(parts).delta();
    saved += size_of(ledger.delta(caller)) - size_of(checked_sub(ledger.delta(caller), delta));
    add_to(net, delta);
  }
  if (own_delta == 0 || saved <= size_of(net)) return;
  for (const auto& [caller, parts] : by_caller) lift(ledger, function, caller, parts, Transfer::Why::kNamedInline);
}

double growth_of(CostPair cost) {
  return cost.delta() == 0 ? 0 : size_of(cost.delta()) / std::max(size_of(cost.base), size_of(cost.candidate));
}

using PartsByFunction = std::map<GroupId, std::vector<InlinedPart>>;

// Gives each line to the outermost inlined function that is `wanted`. What is left is under the unset id.
template <class Wanted>
PartsByFunction split_among(const Ledger& ledger, GroupId caller, const std::vector<InlinedPart>& lines,
                            Wanted wanted) {
  PartsByFunction by_function;
  for (InlinedPart part : lines) {
    const IndexedProfile& side = ledger.matching.sides[part.side];
    GroupId outermost;
    for_each_inner_frame(side, *part.line, [&](LocationId frame, profile::FunctionId function) {
      const GroupId group = side.group_of(function);
      if (side.costs.library().holds(function) || group == caller || !wanted(group)) return;
      outermost = group;
      part.frame = frame;
    });
    // LLVM gives no line to code that it merged or moved, which may have come from any of the functions.
    const LocationId location = part.line->location;
    if (outermost || !location || side.profile().locations[location].line != 0) by_function[outermost].push_back(part);
  }
  return by_function;
}

// A caller that nobody edited is no cause, if the edited functions inside it account for its change.
PartsByFunction edited_causes(const Ledger& ledger, LineMap& map, GroupId caller,
                              const std::vector<InlinedPart>& lines) {
  PartsByFunction causes = split_among(ledger, caller, lines, [&](GroupId group) { return map.was_edited(group); });
  std::erase_if(causes, [](const auto& entry) { return !entry.first || sum_of(entry.second).delta() == 0; });
  if (causes.empty() || map.was_edited(caller)) return {};
  const int64_t whole = sum_of(lines).delta();
  int64_t rest = whole;
  double movement = 0;
  for (const auto& [function, parts] : causes) {
    rest = checked_sub(rest, sum_of(parts).delta());
    movement += size_of(sum_of(parts).delta());
  }
  const bool accounts = size_of(rest) <= 0.5 * size_of(whole) && movement <= 2 * size_of(whole);
  return accounts ? std::move(causes) : PartsByFunction();
}

PartsByFunction outstanding_causes(const Ledger& ledger, GroupId caller, const std::vector<InlinedPart>& lines) {
  PartsByFunction causes = split_among(ledger, caller, lines, [](GroupId) { return true; });
  const CostPair own = sum_of(causes[GroupId()]);
  const int64_t whole = sum_of(lines).delta();
  std::erase_if(causes, [&](const auto& entry) {
    const CostPair cost = sum_of(entry.second);
    // If the caller's own lines grew as fast, it is only calling the function more often.
    const bool stands_out = growth_of(cost) > 2 * growth_of(own) || size_of(own.delta()) < 0.02 * size_of(whole);
    return !entry.first || (cost.delta() > 0) != (whole > 0) || size_of(cost.delta()) < 0.25 * size_of(whole) ||
           !stands_out;
  });
  double explained = 0;
  for (const auto& [function, parts] : causes) explained += size_of(sum_of(parts).delta());
  // More than the whole means that cost only moved between inlined functions.
  return whole == 0 || explained > 1.15 * size_of(whole) ? PartsByFunction() : std::move(causes);
}

// Where one caller replaced another, the code that both inline did not change hands.
void lift_what_replacements_share(Ledger& ledger) {
  std::map<GroupId, std::vector<InlinedPart>> lines;
  for (const GroupId group : ledger.movers(kLeadingRows)) {
    const Matching& matching = ledger.matching;
    if (matching.runs_on(kBase, group) != matching.runs_on(kCandidate, group) && !matching.has_same_code(group))
      lines[group];
  }
  for (const Side side : kBothSides) {
    for (Ledger::Line& line : ledger.lines[side]) {
      if (const auto found = lines.find(line.group); found != lines.end()) found->second.push_back({side, &line});
    }
  }
  const auto on_both_sides = [&](GroupId function) {
    return ledger.matching.groups[function].units[kBase] && ledger.matching.groups[function].units[kCandidate];
  };
  std::map<GroupId, PartsByFunction> copies;  // By function, then by caller.
  for (const auto& [caller, parts] : lines) {
    for (auto& [function, inner] : split_among(ledger, caller, parts, on_both_sides)) {
      if (function) copies[function][caller] = std::move(inner);
    }
  }
  for (const auto& [function, by_caller] : copies) {
    CostPair cost;
    for (const auto& [caller, parts] : by_caller) cost += sum_of(parts);
    if (growth_of(cost) > 0.5 || ledger.is_noise[function] != 0) continue;
    for (const auto& [caller, parts] : by_caller) lift(ledger, function, caller, parts, Transfer::Why::kNamedInline);
  }
}

}  // namespace

void cancel_named_inlining(Ledger& ledger) {
  HashMap<GroupId, std::vector<InlinedPart>> copies;
  const auto changed = [&](GroupId group) { return ledger.is_noise[group] == 0 && ledger.delta(group) != 0; };
  for (const Side which : kBothSides) {
    const IndexedProfile& side = ledger.matching.sides[which];
    for (Ledger::Line& line : ledger.lines[which]) {
      if (line.location == line.frame || !changed(line.group)) continue;
      for_each_inner_frame(side, line, [&](LocationId frame, profile::FunctionId function) {
        if (!changed(side.group_of(function))) return;
        // A function that is inlined into itself counts once, at its outermost frame.
        auto& parts = copies[side.group_of(function)];
        if (!parts.empty() && parts.back().line == &line) parts.pop_back();
        parts.push_back({which, &line, frame});
      });
    }
  }
  // The second sweep finds functions that were inlined into one that the first gave back its cost.
  for (int sweep = 0; sweep < 2 && !copies.empty(); ++sweep) {
    for (const GroupId function : ledger.movers(SIZE_MAX)) {
      if (const auto found = copies.find(function); found != copies.end())
        lift_if_it_cancels(ledger, function, found->second);
    }
  }
  lift_what_replacements_share(ledger);
}

void blame_inlined_functions(Ledger& ledger, LineMap& map) {
  const std::vector<GroupId> leading = ledger.movers(kLeadingRows);
  HashMap<GroupId, std::vector<InlinedPart>> lines;
  for (const GroupId group : leading) {
    if (ledger.costs[group].base != 0 && ledger.costs[group].candidate != 0) lines[group];
  }
  // After a transfer by call edge, a row's lines no longer add up to its cost.
  for (const Transfer& transfer : ledger.transfers) {
    if (transfer.why != Transfer::Why::kCallEdge) continue;
    lines.erase(transfer.function);
    lines.erase(transfer.caller);
  }
  for (const Side side : kBothSides) {
    for (Ledger::Line& line : ledger.lines[side]) {
      if (const auto found = lines.find(line.group); found != lines.end()) found->second.push_back({side, &line});
    }
  }
  for (const GroupId group : leading) {
    std::vector<std::pair<GroupId, std::vector<InlinedPart>>> pending{{group, std::move(lines[group])}};
    while (!pending.empty()) {
      const auto [caller, parts] = std::move(pending.back());
      pending.pop_back();
      const CostPair cost = sum_of(parts);
      if (cost.base == 0 || cost.candidate == 0) continue;
      PartsByFunction causes = edited_causes(ledger, map, caller, parts);
      if (causes.empty()) causes = outstanding_causes(ledger, caller, parts);
      for (auto& [function, inner] : causes) {
        lift(ledger, function, caller, inner, Transfer::Why::kBlame);
        pending.emplace_back(function, std::move(inner));
      }
    }
  }
}

}  // namespace whyslow::diff
