#pragma once

#include "base/side.h"
#include "commands/history/stored_pair.h"
#include "diff/detail/detail.h"
#include "store/comparisons.h"

// Reports from stored profiles. Their source text comes from the store too, never from the disk.
namespace whyslow::commands {

// For both, the row must have its two profiles, and its event is what is compared.
diff::Diff diff_of(const StoredRow& row, const BySide<results::CommitRef>& commits, diff::Options options);
diff::Detail detail_of(const StoredRow& row, const BySide<results::CommitRef>& commits, const diff::Rules& rules);

// The HTML report. It links to profiles/NAME beside it, as the one in a result folder does.
std::string page_of(store::Database& database, const store::Comparison& comparison);

struct ExplainOptions {
  SeriesChoice choice;
  std::string revisions;  // BASE..CANDIDATE, or one commit, whose base is the nearest tracked one before it.
  bool annotate = false;
  bool wants_page = false;
};

// The report that `compare` would give, by function and line wherever both profiles are still stored.
struct Explanation {
  results::Results results;
  std::string page;
};

Explanation explain(const HistoryLocation& location, const ExplainOptions& options);

}  // namespace whyslow::commands
