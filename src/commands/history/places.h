#pragma once

#include "git/git.h"
#include "store/store.h"

namespace whyslow::commands {

// The first-parent history of `tip`, oldest first, from just after the newest commit that `excluded` can reach. None is
// marked as on the default branch. A shallow clone counts its places from a stored commit, and without one is an error.
std::vector<results::Commit> placed_commits(store::Store& store, const git::Git& git, const std::string& tip,
                                            const std::string& excluded);
results::Commit placed_commit(store::Store& store, const git::Git& git, const std::string& hash);

}  // namespace whyslow::commands
