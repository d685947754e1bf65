#pragma once

#include <map>

#include "base/side.h"
#include "diff/lines/line_map.h"

namespace whyslow::diff {

struct LineTotal {
  CostPair cost;
  bool touched = false;
  // The function with the most cost on the line.
  GroupId group;
  uint64_t group_cost = 0;
};
using LineTotals = std::map<LineKey, LineTotal>;

void add_line(LineTotals& totals, const Ledger& ledger, LineMap& map, Side side, const Ledger::Line& line,
              const PlacedLine& placed);

// Of both sides. The cost that has no line is added to `without_line`.
LineTotals total_by_line(const Ledger& ledger, LineMap& map, std::map<GroupId, CostPair>& without_line);

}  // namespace whyslow::diff
