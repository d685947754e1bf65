#pragma once

#include <string>

#include "base/side.h"
#include "diff/diff.h"
#include "diff/match/indexed_profile.h"
#include "diff/rules.h"

namespace whyslow::diff {

// The units of the two sides that are one function, and so one row.
struct MatchedFunction {
  BySide<UnitId> units;  // The main one of each side, if it has any.
  Match match = Match::kSame;
  Reasons reasons;
  std::string name;      // Only of a group from the configuration.
  std::string spelling;  // Shown in place of the short name, if set.
};

class Matching {
 public:
  explicit Matching(Sides& both) : sides(both) {}

  void pair(UnitId base, UnitId candidate, Match match, Reasons reasons);
  void join(GroupId group, Side side, UnitId unit);
  bool is_matched(Side side, UnitId unit) const { return static_cast<bool>(sides[side].units[unit].group); }
  const std::vector<UnitId>& unmatched(Side side);

  // The candidate, unless only the base has the group.
  Side shown_side(GroupId group) const { return groups[group].units[kCandidate] ? kCandidate : kBase; }
  std::string_view name(GroupId group) const { return name(group, shown_side(group)); }
  std::string_view name(GroupId group, Side side) const;
  // For breaking ties in the same way whichever side is the base.
  bool sorts_before(GroupId a, GroupId b) const;
  bool is_library(GroupId group) const;
  // Whether its machine code is known to be the same on both sides, even if it ran on only one.
  bool has_same_code(GroupId group) const;
  bool runs_on(Side side, GroupId group) const;

  Sides& sides;
  IdVector<GroupId, MatchedFunction> groups;

 private:
  BySide<std::optional<std::vector<UnitId>>> unmatched_;
};

// Puts every unit of both sides in a group.
Matching match_functions(Sides& sides, const Rules& rules, Mode mode);

}  // namespace whyslow::diff
