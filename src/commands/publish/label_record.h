#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "verdict/acceptance.h"

namespace whyslow::commands {

// The regressions of one commit, as a comment can hold them.
struct RecordedRegressions {
  std::string commit;
  std::string sizes;
  bool is_whole = true;

  static RecordedRegressions of(const std::string& commit, const verdict::Regressions& regressions);
  bool covers(const std::string& later_commit, const verdict::Regressions& later) const;
  bool operator==(const RecordedRegressions&) const = default;
};

// What one run of a workflow leaves for the next, since a label does not say what it was put on for.
struct LabelRecord {
  RecordedRegressions reported;
  std::optional<RecordedRegressions> accepted;  // Set while the label is on.
  int64_t labelling = 0;

  std::string text() const;
  static std::optional<LabelRecord> parse(const std::string& text);

  // What the label accepts now: what it did before, or, if it is newly put on, what had been reported by then.
  RecordedRegressions accepted_by(int64_t latest_labelling) const;
};

}  // namespace whyslow::commands
