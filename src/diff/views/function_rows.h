#pragma once

#include "diff/lines/line_map.h"

namespace whyslow::diff {

// One row for each function that changed or was matched under another name, in order, the leading ones explained.
// The cost of a function that a truncated listing may only have left out is in no row.
std::vector<Row> rows_by_function(const Ledger& ledger, LineMap& map);

// With the place of its definition, and nothing of what moved.
Row row_of_group(const Ledger& ledger, GroupId id);

std::vector<Move> list_moves(const Ledger& ledger);

// Largest change first.
bool comes_before(const Row& a, const Row& b);

}  // namespace whyslow::diff
