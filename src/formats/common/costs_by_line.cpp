#include "formats/common/costs_by_line.h"

#include <algorithm>

#include "base/checked.h"

namespace whyslow::formats {

using namespace profile;

CostsByLine::CostsByLine(const Profile& profile, std::span<const EventId> events)
    : profile_(profile),
      events_(events),
      line_rows_(profile.functions.size()),
      self_(profile.functions.size(), std::vector<int64_t>(events.size())) {
  for (size_t row = 0; row < profile.samples.size(); ++row) {
    auto& self = self_[profile.stacks[profile.samples.keys[row].stack].function];
    for (size_t column = 0; column < events.size(); ++column)
      add_to(self[column], profile.samples[events[column]][row]);
  }
  for (uint32_t row = 0; row < profile.lines.size(); ++row) {
    line_rows_[profile.locations[profile.outermost(profile.lines.keys[row])].function].push_back(row);
  }
}

std::vector<CostsByLine::Row> CostsByLine::rows_of(FunctionId function) const {
  std::vector<Row> rows;
  Row rest{{}, self_[function]};
  for (const uint32_t line : line_rows_[function]) {
    Row& row = rows.emplace_back(Row{profile_.lines.keys[line], {}});
    for (size_t column = 0; column < events_.size(); ++column) {
      row.costs.push_back(profile_.lines[events_[column]][line]);
      rest.costs[column] = checked_sub(rest.costs[column], row.costs.back());
    }
  }
  rows.push_back(std::move(rest));
  std::erase_if(rows, [](const Row& row) { return std::ranges::count(row.costs, 0) == std::ssize(row.costs); });
  return rows;
}

}  // namespace whyslow::formats
