#include "diff/lines/line_totals.h"

#include "base/checked.h"

namespace whyslow::diff {

void add_line(LineTotals& totals, const Ledger& ledger, LineMap& map, Side side, const Ledger::Line& line,
              const PlacedLine& placed) {
  LineTotal& total = totals[placed.key];
  total.cost += only_on(side, line.cost);
  total.touched |= placed.touched;
  if (magnitude(line.cost) < total.group_cost) return;
  total.group = ledger.matching.sides[side].group_of(map.function_of(side, line));
  total.group_cost = magnitude(line.cost);
}

LineTotals total_by_line(const Ledger& ledger, LineMap& map, std::map<GroupId, CostPair>& without_line) {
  LineTotals totals;
  for (const Side side : kBothSides) {
    for (const Ledger::Line& line : ledger.lines[side]) {
      if (const auto placed = map.place(side, line)) {
        add_line(totals, ledger, map, side, line, *placed);
      } else {
        without_line[line.group] += only_on(side, line.cost);
      }
    }
  }
  return totals;
}

}  // namespace whyslow::diff
