#pragma once

#include <set>
#include <vector>

#include "forge/github/events.h"

namespace whyslow::github {

// What a webhook would have been told, as far as the repository still shows it. GitHub sends nothing again by itself.
struct Survey {
  std::optional<Pushed> tip;       // Of the default branch.
  std::vector<PullRequest> pulls;  // The open ones, and the watched ones.
  std::vector<Happening> others;   // Entries of merge queues, and the approvals and comments from `since` on.
};

Survey survey(const Repository& repository, int64_t since, std::set<int64_t> watched_pulls);

}  // namespace whyslow::github
