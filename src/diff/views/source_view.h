#pragma once

#include "base/warning.h"
#include "diff/lines/line_map.h"

namespace whyslow::diff {

// The source around the lines whose cost changed, file by file, largest change first.
std::vector<AnnotatedFile> annotate(const Ledger& ledger, LineMap& map, Warnings& warnings);

// The source around every line that has a cost or was edited: first the files that changed, largest change first,
// then the costliest. It stops once it has `most_lines`, and counts the files that it left out.
std::pair<std::vector<AnnotatedFile>, size_t> annotate_costs(const Ledger& ledger, LineMap& map, size_t most_lines);

}  // namespace whyslow::diff
