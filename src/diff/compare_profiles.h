#pragma once

#include <functional>
#include <string>

#include "diff/cancel/noise.h"
#include "diff/diff.h"
#include "diff/lines/source_text.h"
#include "diff/rules.h"
#include "profile/profile.h"

namespace whyslow::diff {

class LineMap;

struct Options {
  std::string event;  // Empty: the candidate's default, or else the first that both have.
  analysis::View view;
  bool raw = false;
  bool annotate = false;
  Rules rules;
  const Repeats* repeats = nullptr;
  std::string build_command;  // For advice on debug information.
  SourceFinder finder;        // If set, source text comes from it alone, and never from the disk.
  // An earlier diff of the same profiles. What it found to be noise is taken over, in place of `repeats`.
  const Diff* judged = nullptr;
  // Called last, to read more from the comparison than a Diff holds.
  std::function<void(const Ledger&, LineMap&, const Diff&)> inspect;
  // The rest is for sampled profiles. If each pools several runs: the samples of each of those.
  const Repeats* pooled_runs = nullptr;
  std::optional<CostPair> totals;  // To scale the sides to, as for the cost of one of those runs.
  bool normalize = false;          // Compare shares: scale the candidate to the base's total.
};

// Profiles without the event in common are an input error.
Diff compare_profiles(const profile::Profile& base, const profile::Profile& candidate, const Options& options);

// For a profile that holds only differences: what decreased, as the base, and what increased, as the candidate.
std::pair<profile::Profile, profile::Profile> split_deltas(const profile::Profile& deltas);

}  // namespace whyslow::diff
