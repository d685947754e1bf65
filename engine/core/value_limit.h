// Keeps the values of a label exact until there are too many, and then groups them into ranges.
#pragma once

#include "core/containers.h"
#include "core/options.h"

namespace engine {

class ValueLimit {
 public:
  // What to count `value` as.
  int64_t group(int64_t value) const { return ranged_ ? protocol::range_of(value) : value; }

  // Call with a value that is being counted in some stack for the first time.
  void note(int64_t value) {
    if (ranged_) return;
    seen_.claim(static_cast<uint64_t>(value)).value = true;
    // A moderate number of values can still multiply with a large number of stacks.
    constexpr uint32_t kMaxPairs = 2'000'000;
    ranged_ = seen_.size() > protocol::kMaxDistinctValues || ++pairs_ > kMaxPairs;
  }

  bool ranged() const { return ranged_; }

  void reset() {
    seen_.clear();
    *this = {};
  }

 private:
  HashMap<uint64_t, bool> seen_;
  uint32_t pairs_ = 0;
  bool ranged_ = false;
};

}  // namespace engine
