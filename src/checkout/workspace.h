#pragma once

#include "checkout/progress.h"
#include "sys/files.h"

namespace whyslow::checkout {

// $WHYSLOW_CACHE_DIR, else whyslow in the user's cache folder, else a private folder among the temporary ones.
sys::Path cache_folder();

// The folder that holds one project's checkouts between runs. Only one run has it at a time; others wait.
// It is outside the repository, where Cargo would take a checkout for a member of the outer workspace.
class Workspace {
 public:
  Workspace(const sys::Path& project, const Progress& progress);

  const sys::Path& path() const { return path_; }

 private:
  sys::Path path_;
  sys::Fd lock_;
};

}  // namespace whyslow::checkout
