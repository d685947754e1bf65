#pragma once

#include "commands/history/history_location.h"
#include "store/bundles.h"
#include "suite/request.h"

namespace whyslow::commands {

struct TrackOptions {
  std::string revisions;           // REV or A..B; empty is HEAD.
  std::vector<std::string> files;  // Results that other tools wrote, in place of measuring.
  bool force = false;              // Measure what is stored, too.
  size_t kept_profiles = store::kKeptProfiles;
};

// Each commit is on the disk before the progress notes say so.
results::Tracking track(const HistoryLocation& location, const TrackOptions& options, const suite::Request& request);

// The suite could not start on one commit, as when its whyslow.toml is broken. Other commits may still work.
class Unstarted : public Error {
 public:
  explicit Unstarted(const Error& error) : Error(error) {}
};

// Whether the stored run measured all that the request would.
bool covers(const results::TrackedRun& run, suite::Request request);

// Builds, measures and stores one commit. Nothing is stored of one that is Unstarted.
results::Tracking::Entry measure_commit(const HistoryLocation& location, store::Store& store,
                                        const results::CommitRef& commit, const results::Machine& machine,
                                        const suite::Request& request);

}  // namespace whyslow::commands
