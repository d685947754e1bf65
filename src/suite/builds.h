#pragma once

#include <array>
#include <chrono>

#include "base/side.h"
#include "checkout/work_dir.h"
#include "suite/request.h"

namespace whyslow::suite {

using BuildCommands = BySide<std::string>;
using SideFailures = BySide<std::optional<results::Failure>>;

// Keeps both trees built for whichever benchmarks are next. Two builds may write the same file, so only the
// last one counts as done.
class Builds {
 public:
  Builds(const std::optional<checkout::BuiltRevision>& base, const checkout::BuiltRevision& candidate,
         const Request& request)
      : trees_{base ? &*base : nullptr, &candidate}, request_(request) {}

  // The suite's build, once, and then these. A failure of the suite's counts as the candidate's: it stops everything.
  SideFailures prepare(const BuildCommands& commands);
  const checkout::BuiltRevision* tree(Side side) const { return trees_[side]; }
  // "in the base" or "in the candidate"; empty if there is only one.
  std::string_view where(Side side) const;

  // When the first build began, if any has.
  const std::optional<std::chrono::system_clock::time_point>& started() const { return started_; }

 private:
  SideFailures build_both(const BuildCommands& commands);

  BySide<const checkout::BuiltRevision*> trees_;
  const Request& request_;
  std::optional<SideFailures> shared_;
  std::optional<std::chrono::system_clock::time_point> started_;
  BuildCommands last_;
  SideFailures last_failures_;
};

}  // namespace whyslow::suite
