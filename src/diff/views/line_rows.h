#pragma once

#include <span>

#include "diff/lines/line_map.h"

namespace whyslow::diff {

// One row for each source line whose cost changed, and one for each function's cost without a line.
std::vector<Row> rows_by_line(const Ledger& ledger, LineMap& map);

// Points each function's row at the line that changed most.
void find_leading_lines(const Ledger& ledger, LineMap& map, std::span<Row> rows);

}  // namespace whyslow::diff
