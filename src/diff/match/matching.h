#pragma once

#include <string>

#include "diff/diff.h"
#include "diff/match/side.h"
#include "diff/rules.h"

namespace whyslow::diff {

// The units of the two sides that are one function, and so one row.
struct Group {
  std::array<UnitId, 2> units;  // The main one of each side, if it has any.
  Match match = Match::kSame;
  std::string reason;
  std::string name;      // Only of a group from the configuration.
  std::string spelling;  // Shown in place of the short name, if set.
};

class Matching {
 public:
  explicit Matching(Sides& both) : sides(both) {}

  void pair(UnitId base, UnitId candidate, Match match, std::string reason);
  void join(GroupId group, size_t side, UnitId unit);
  bool is_matched(size_t side, UnitId unit) const { return static_cast<bool>(sides[side].units[unit].group); }
  const std::vector<UnitId>& unmatched(size_t side);

  // The candidate, unless only the base has the group.
  size_t shown_side(GroupId group) const { return groups[group].units[kCandidate] ? kCandidate : kBase; }
  std::string_view name(GroupId group) const { return name(group, shown_side(group)); }
  std::string_view name(GroupId group, size_t side) const;
  // For breaking ties in the same way whichever side is the base.
  bool sorts_before(GroupId a, GroupId b) const;
  bool is_library(GroupId group) const;
  bool runs_on(size_t side, GroupId group) const;

  Sides& sides;
  IdVector<GroupId, Group> groups;

 private:
  std::array<std::optional<std::vector<UnitId>>, 2> unmatched_;
};

// Puts every unit of both sides in a group. `raw` pairs only equal symbols.
Matching match_functions(Sides& sides, const Rules& rules, bool raw);

}  // namespace whyslow::diff
