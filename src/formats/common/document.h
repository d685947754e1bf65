#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "sys/files.h"

namespace whyslow::formats {

// What one file holds. Every profile in it has at least one event.
struct Document {
  std::string format;
  profile::Profile profile;
  std::optional<profile::Profile> candidate;  // Set for a file with two listings; `profile` is then the base.
};

struct ReadOptions {
  std::vector<sys::Path> symbol_folders;  // Where to look for the binaries of a file that holds only addresses.
  bool fingerprints = true;               // Of machine code. They are slow to take, and only a diff needs them.
};

}  // namespace whyslow::formats
