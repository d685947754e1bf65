#pragma once

#include <span>

#include "diff/lines/line_map.h"
#include "diff/match/ledger.h"

namespace whyslow::diff {

// Gives each function's row the call path that carries its delta.
void explain_rows(const Ledger& ledger, LineMap& map, std::span<Row> rows);

}  // namespace whyslow::diff
