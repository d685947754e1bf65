#include "diff/views/line_rows.h"

#include <algorithm>

#include "diff/lines/line_totals.h"

namespace whyslow::diff {
namespace {

Row row_in_group(const Matching& matching, GroupId group, CostPair cost) {
  const Side side = matching.shown_side(group);
  const IndexedProfile& shown = matching.sides[side];
  const UnitId unit = matching.groups[group].units[side];
  const Match match = cost.base == 0 ? Match::kAdded : cost.candidate == 0 ? Match::kRemoved : Match::kSame;
  return {.name = std::string(matching.name(group)),
          .base_name = std::string(matching.name(group, kBase)),
          .object = std::string(shown.object(unit)),
          .file = runtimes::display_path(shown.profile(), shown.file(unit)),
          .cost = cost,
          .match = match};
}

// An edited line is the likelier cause, so it wins unless it changed far less.
const LineTotals::value_type* leading_line(const LineTotals& totals, int64_t delta) {
  const LineTotals::value_type* leader = nullptr;
  double best = 0;
  for (const auto& entry : totals) {
    const double weight =
        static_cast<double>(entry.second.cost.delta()) * (delta > 0 ? 1 : -1) * (entry.second.touched ? 4 : 1);
    if (weight <= best) continue;
    best = weight;
    leader = &entry;
  }
  return leader;
}

}  // namespace

std::vector<Row> rows_by_line(const Ledger& ledger, LineMap& map) {
  std::map<GroupId, CostPair> without_line;
  std::vector<Row> rows;
  for (const auto& [key, total] : total_by_line(ledger, map, without_line)) {
    if (total.cost.delta() == 0) continue;
    Row& row = rows.emplace_back(row_in_group(ledger.matching, total.group, total.cost));
    row.file = map.path(key.side, key.file);
    row.line = key.line;
    row.touched = total.touched;
    row.base_only = key.side == kBase;
  }
  for (const auto& [group, cost] : without_line) {
    if (cost.delta() != 0) rows.push_back(row_in_group(ledger.matching, group, cost));
  }
  return rows;
}

void find_leading_lines(const Ledger& ledger, LineMap& map, std::span<Row> rows) {
  HashMap<GroupId, LineTotals> totals;
  for (Row& row : rows) {
    if (row.cost.delta() != 0) totals[row.group];
  }
  for (const Side side : kBothSides) {
    for (const Ledger::Line& line : ledger.lines[side]) {
      const auto found = totals.find(line.group);
      const auto placed = found == totals.end() ? std::nullopt : map.place_at_edit(side, line);
      if (placed) add_line(found->second, ledger, map, side, line, *placed);
    }
  }
  for (Row& row : rows) {
    const LineTotals& lines = totals[row.group];
    row.touched = std::ranges::any_of(lines, [](const auto& entry) { return entry.second.touched; });
    const auto* leader = leading_line(lines, row.cost.delta());
    if (leader == nullptr) continue;
    row.file = map.path(leader->first.side, leader->first.file);
    row.line = leader->first.line;
    row.base_only = leader->first.side == kBase;
  }
}

}  // namespace whyslow::diff
