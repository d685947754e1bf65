#pragma once

#include <cstdint>

#include "profile/profile.h"

namespace whyslow::formats {

// A calling-context tree without its cheapest branches. A stack that is cut keeps its outer frames and its last one,
// so every function keeps its self cost.
class PrunedStacks {
 public:
  // Cuts nothing.
  PrunedStacks() = default;
  // `sizes` is positive for each stack that has cost of its own.
  PrunedStacks(const profile::Profile& profile, const IdVector<profile::StackId, double>& sizes, size_t most);

  bool cuts_any() const { return !cuts_.empty(); }
  bool is_cut(profile::StackId stack) const { return cuts_any() && cuts_[stack].twin; }
  // What is left of the callers of a cut stack. May be unset.
  profile::StackId anchor(profile::StackId stack) const { return cuts_[stack].anchor; }
  // One of the stacks that now look the same as this one.
  profile::StackId twin(profile::StackId stack) const { return is_cut(stack) ? cuts_[stack].twin : stack; }

 private:
  struct Cut {
    profile::StackId anchor;
    profile::StackId twin;
  };

  IdVector<profile::StackId, Cut> cuts_;
};

}  // namespace whyslow::formats
