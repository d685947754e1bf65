#pragma once

#include "verdict/reading.h"

namespace whyslow::verdict {

// A verdict with the readings behind it, before it is put into words.
struct Ruling {
  Verdict verdict = Verdict::kUnchanged;
  results::Reason reason = results::Reason::kWithinLimits;
  const Result* basis = nullptr;

  CountReading counts;
  TimeReading time;
  Placement placement = Placement::kNo;
  bool waited_for_peer = false;
};

// Whether some of the evidence points another way than the verdict.
bool disagrees(const Ruling& ruling);
// In one sentence.
std::string summarise(const Ruling& ruling);

}  // namespace whyslow::verdict
