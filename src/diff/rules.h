#pragma once

#include <string>
#include <vector>

namespace whyslow::diff {

// kRaw pairs only equal symbols, and cancels nothing.
enum class Mode { kMatched, kRaw };

struct RenameRule {
  std::string from;  // A regular expression (RE2), found anywhere in a short name.
  std::string to;    // May hold \1.
};

struct GroupRule {
  std::string name;
  std::vector<std::string> globs;
};

// What the configuration adds to matching.
struct Rules {
  std::vector<RenameRule> renames;
  std::vector<GroupRule> groups;
};

// Throws an input error if the rule is malformed.
void check_rule(const RenameRule& rule);

}  // namespace whyslow::diff
