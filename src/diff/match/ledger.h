// The books of a diff, kept while its rows are being settled.
//
// Matching has put each function of the two sides into a group, and each group starts with its self cost on either
// side. That raw difference is full of changes that are none: a function was inlined, so its cost went to its caller,
// or was split off, so it came back. The steps in cancel/ find such cost and move it back with a Transfer, which takes
// from one group exactly what it gives to another, on each side by itself. So whatever they do, the rows still add up
// to both totals, and a wrong guess can misplace cost but never lose it. Noise is marked first, so that no step takes a
// chance difference for a move. The transfers are kept, because the report says what was cancelled and why.
#pragma once

#include <vector>

#include "base/side.h"
#include "diff/match/matching.h"

namespace whyslow::diff {

// Cost that was taken from a caller's row and given to a function's.
struct Transfer {
  enum class Why {
    kNamedInline,  // The debug information shows the function inside the caller on one side.
    kCallEdge,     // A call that only one side makes, and an opposite change in the caller.
    kBlame,        // Inlined on both sides, or new: it is the part of the caller that changed.
  };

  GroupId function;
  GroupId caller;
  CostPair cost;
  Why why;
};

// The cost of each row while it is being settled. Transfers never change the sum on either side.
class Ledger {
 public:
  struct Line {
    GroupId group;
    profile::LocationId location;
    profile::LocationId frame;  // The frame of `location` that is `group`.
    int64_t cost;
  };

  explicit Ledger(const Matching& matched);

  int64_t delta(GroupId group) const { return costs[group].delta(); }
  void transfer(const Transfer& transfer);
  // Groups that changed and are not noise, by the size of the change.
  std::vector<GroupId> movers(size_t most) const;

  const Matching& matching;
  IdVector<GroupId, CostPair> costs;
  IdVector<GroupId, char> is_noise;
  IdVector<GroupId, char> is_placement;  // The noise that is known to come from where things lie.
  HashMap<GroupId, int64_t> spreads;
  HashMap<GroupId, int64_t> errors;  // Of sampled costs.
  BySide<std::vector<Line>> lines;
  std::vector<Transfer> transfers;
};

}  // namespace whyslow::diff
