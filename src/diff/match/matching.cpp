#include "diff/match/matching.h"

#include <algorithm>
#include "diff/match/match_by_evidence.h"
#include "diff/match/match_by_name.h"
#include "runtimes/library_code.h"

namespace whyslow::diff {

void Matching::pair(UnitId base, UnitId candidate, Match match, Reasons reasons) {
  const GroupId group = groups.add({{base, candidate}, match, std::move(reasons)});
  sides[kBase].units[base].group = sides[kCandidate].units[candidate].group = group;
}

void Matching::join(GroupId group, Side side, UnitId unit) {
  sides[side].units[unit].group = group;
  if (!groups[group].units[side]) groups[group].units[side] = unit;
}

const std::vector<UnitId>& Matching::unmatched(Side side) {
  if (!unmatched_[side]) {
    const auto all = sides[side].units.ids();
    unmatched_[side].emplace(all.begin(), all.end());
  }
  std::erase_if(*unmatched_[side], [&](UnitId unit) { return is_matched(side, unit); });
  return *unmatched_[side];
}

std::string_view Matching::name(GroupId group, Side side) const {
  if (!groups[group].units[side]) return {};
  if (!groups[group].spelling.empty()) return groups[group].spelling;
  return groups[group].name.empty() ? sides[side].name(groups[group].units[side]) : groups[group].name;
}

bool Matching::sorts_before(GroupId a, GroupId b) const {
  const auto names = [&](GroupId group) -> std::pair<std::string_view, std::string_view> {
    return std::minmax({name(group, kBase), name(group, kCandidate)});
  };
  return names(a) < names(b);
}

bool Matching::has_same_code(GroupId group) const {
  const auto [base, candidate] = groups[group].units;
  if (base && candidate && sides[kBase].function(base).fingerprint != 0 &&
      sides[kBase].function(base).fingerprint == sides[kCandidate].function(candidate).fingerprint)
    return true;
  const Side side = shown_side(group);
  const profile::Profile& ours = sides[side].profile();
  const profile::Profile& theirs = sides[other(side)].profile();
  const profile::ObjectId object = sides[side].function(groups[group].units[side]).object;
  if (!object) return false;
  const std::string_view path = ours.text(ours.objects[object].path);
  const std::string_view build_id = ours.text(ours.objects[object].build_id);
  // Where a profile has no build ids, only the system's files can be taken to stay as they are.
  return std::ranges::any_of(theirs.objects, [&](const profile::Object& one) {
    return theirs.text(one.build_id) == build_id &&
           (!build_id.empty() || (theirs.text(one.path) == path && runtimes::is_system_object(path)));
  });
}

bool Matching::is_library(GroupId group) const {
  const Side side = shown_side(group);
  return sides[side].costs.library().holds(sides[side].units[groups[group].units[side]].function);
}

bool Matching::runs_on(Side side, GroupId group) const {
  const UnitId unit = groups[group].units[side];
  return unit && sides[side].units[unit].out_of_line;
}

Matching match_functions(Sides& sides, const Rules& rules, Mode mode) {
  Matching matching(sides);
  matching.groups.reserve(sides[kBase].units.size() + sides[kCandidate].units.size() / 4);
  if (mode == Mode::kRaw) {
    match_symbols(matching);
  } else {
    fold_configured_groups(matching, rules.groups);
    match_steady_names(matching);
    match_by_rules(matching, rules.renames);
    match_normalized_names(matching);
    match_aliases(matching);
    match_by_evidence(matching);
    match_remaining_ordinals(matching);
  }
  for (const Side side : kBothSides) {
    for (const UnitId unit : matching.unmatched(side)) {
      matching.join(matching.groups.add({.match = side == kBase ? Match::kRemoved : Match::kAdded}), side, unit);
    }
  }
  return matching;
}

}  // namespace whyslow::diff
