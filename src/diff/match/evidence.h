#pragma once

#include <string>
#include <vector>

#include "diff/match/indexed_profile.h"

// How likely two functions with different names are to be one.
namespace whyslow::diff {

// What is known of an unmatched unit. Hashes are 0 where unknown.
struct Clues {
  UnitId unit;
  uint64_t masked_name = 0;    // Without stamps and ordinals, and with known renames applied.
  uint64_t template_name = 0;  // Without template arguments.
  bool is_template = false;
  uint64_t last_component = 0;
  bool rare_last_component = false;  // No other function of its side ends so.
  std::vector<std::string> words;
  std::vector<std::string> own_words;  // Of the last component.
  uint64_t file = 0;
  uint64_t layout = 0;           // Which of its lines have cost, counted from its first.
  std::vector<GroupId> callers;  // Those that are matched, sorted.
  std::vector<GroupId> callees;
  bool has_unmatched_callers = false;
  bool calls_own_code = false;
};

struct Evidence {
  // Sharing a caller, a call count and a place in the file stays below this: a replacement shares those too.
  static constexpr double kEnough = 4.5;

  double score = 0;
  Reasons reasons;
};

Evidence weigh(const Sides& sides, const Clues& base, const Clues& candidate);

// Whether both have machine code, and it has too little in common for one to be a version of the other.
bool code_differs(const Sides& sides, UnitId base, UnitId candidate);

}  // namespace whyslow::diff
