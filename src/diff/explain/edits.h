#pragma once

#include <span>

#include "diff/lines/line_map.h"

// For rows of functions that the change did not edit.
namespace whyslow::diff {

// Names the edited call through which an inlined function's cost changed.
void find_edited_calls(const Ledger& ledger, LineMap& map, std::span<Row> rows);

// Says so where the source is the same and the machine code is not. `holders` have each row's code.
void note_recompiled(const Ledger& ledger, LineMap& map, std::span<const GroupId> holders, std::span<Row> rows);

}  // namespace whyslow::diff
