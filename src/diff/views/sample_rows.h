#pragma once

#include "base/side.h"
#include "diff/match/ledger.h"

namespace whyslow::diff {

// Merges the stacks of both sides, with groups as keys, and says where each side's went.
using StackNodes = BySide<IdVector<profile::StackId, analysis::CallTree::Node>>;
StackNodes add_matched_stacks(const Ledger& ledger, analysis::CallTree& tree);

// Fills in the views that go sample by sample: rows by stack, label or object, and trees.
void add_sample_views(const Ledger& ledger, Diff& diff);

}  // namespace whyslow::diff
