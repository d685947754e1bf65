#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "git/git.h"

namespace whyslow::git {

struct Revision {
  std::string label;   // As the user knows it.
  std::string commit;  // For the working tree, its HEAD; empty before the first commit.
  bool working_tree = false;
};

// `what` follows "does not have".
Error missing_from_shallow_clone(const std::string& what);

// The user's repository. Nothing here writes to it.
class Repository {
 public:
  // The one that `folder` is in.
  explicit Repository(const sys::Path& folder);

  const sys::Path& root() const { return root_; }
  Revision working_tree() const;
  Revision resolve(const std::string& name) const;
  // Where the candidate left the default branch. `branch` may be empty, to find that out.
  Revision merge_base(const Revision& candidate, const std::string& branch) const;
  // The commits that it is at, here and at the origin. None if it cannot be told.
  std::vector<std::string> default_branch_tips(const std::string& configured) const;
  // The one that all its work trees share.
  sys::Path git_folder() const;
  // `path` is relative to the root.
  std::optional<std::string> read_file(const std::string& commit, const sys::Path& path) const;
  bool is_shallow() const;
  // Unset if the repository has no such commit.
  std::optional<std::string> commit_of(const std::string& name) const;

 private:
  std::vector<std::string> default_branch_names(const std::string& configured) const;

  sys::Path root_;
  Git git_;
};

}  // namespace whyslow::git
