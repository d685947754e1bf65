#pragma once

#include <array>

#include "commands/history/overview.h"
#include "profile/profile.h"
#include "store/bundles.h"

// Two tracked commits, compared from the store with no new run. Sides are numbered as in diff: base, then candidate.
namespace whyslow::commands {

// One metric of both.
struct StoredRow {
  results::Series series;  // The candidate's, if it has a value.
  std::array<std::optional<double>, 2> values;
  std::array<int64_t, 2> series_ids{};                  // They differ where the machines do.
  std::array<std::optional<store::Bundle>, 2> bundles;  // Set where the side still has this profile.
  results::Limit limit;
  results::Verdict verdict = results::Verdict::kFailed;
  std::optional<results::Failure> failure;
  std::string reproduce;

  bool has_profiles() const { return bundles[0] && bundles[1]; }
  profile::Profile profile(size_t side) const;
};

struct StoredPair {
  std::array<results::CommitRef, 2> commits;
  std::vector<StoredRow> rows;
  std::vector<std::string> warnings;

  // One result for each row, without diffs, and so judged without causes.
  results::Results totals() const;
};

// It reads no profile. Machines that measured both commits are compared with themselves; only if there is none, the
// latest of each side with each other. `config` gives limits, and may be null.
StoredPair stored_pair(store::Store& store, const std::array<results::CommitRef, 2>& commits,
                       const std::vector<results::Series>& series, const config::Config* config);

// As `compare` chooses it: the configured one, else the learnt one, else the default.
results::Limit limit_of(store::Store& store, const results::Series& series, const config::Config* config);

// Empty for what another tool measured.
std::string reproduce_pair(const std::array<results::CommitRef, 2>& commits, const results::Series& series);

}  // namespace whyslow::commands
