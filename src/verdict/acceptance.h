// What an acceptance is of: these regressions, at about this size.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "results/results.h"

namespace whyslow::verdict {

// How much each event of each regressed benchmark rose.
class Regressions {
 public:
  Regressions() = default;
  explicit Regressions(const results::Results& results);

  // Whether whoever accepted these has accepted all of `later` too.
  bool covers(const Regressions& later) const;

  // One word, which holds no text of the user's.
  std::string text() const;
  // The same, with only what is needed to cover others. What does not fit is left out, and so is not covered.
  std::string brief_text(size_t most_bytes) const;
  // Of either text. What is malformed covers nothing.
  static Regressions parse(std::string_view text);

 private:
  struct Rise {
    uint32_t key = 0;  // A hash of the benchmark, the role and the event.
    double base = 0;
    double most = 0;  // These two differ for a time, which has an interval.
    double least = 0;
    double allowance = 0;
    bool gates = false;  // The others are kept because noise may make one of them the basis of a later verdict.
  };

  std::vector<Rise> rises_;  // Those that gate come first.
};

}  // namespace whyslow::verdict
