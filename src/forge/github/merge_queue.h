#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace whyslow::github {

// One pull request in a merge queue. GitHub tests it on a branch of its own, on top of those that are before it.
struct QueueEntry {
  int64_t pull = 0;
  std::string target;  // The branch that it is to be merged into.
  std::string base;    // The commit that it was put on.
};

// The branch's name is all that says which pull request it is. It may start with refs/heads/.
std::optional<QueueEntry> queue_entry_of(const std::string& branch);

}  // namespace whyslow::github
