#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/warning.h"
#include "formats/benchfiles/result_file.h"

namespace whyslow::results {

// Why a benchmark is not judged.
enum class Unjudged {
  kNo,
  kAdded,
  kRemoved,
  kNoBase,       // The base names it, but has no value.
  kNoSuchEvent,  // Neither side has the event that was asked for.
  kFailed,       // In the candidate.
  kNoCandidate,  // The base has a value, and the candidate names it but has none to compare.
};

// One benchmark of two result files.
struct ComparedBenchmark {
  std::string name;
  std::string base_name;  // Empty if it is new.
  std::string event;      // The comparison's, unless this benchmark is measured in another.
  std::string unit;
  std::optional<double> base;
  std::optional<double> candidate;
  std::optional<double> error;  // Half the width of the delta's 95% interval, where both files tell.
  Unjudged unjudged = Unjudged::kNo;
  std::string reason;   // For that, as a clause.
  std::string failure;  // Its cause, in the candidate.

  // It should have been judged, so a gate must not pass it.
  bool is_unmeasured() const { return unjudged == Unjudged::kFailed || unjudged == Unjudged::kNoCandidate; }
  // Unset where a value is unknown. An added or removed benchmark costs nothing where it is absent.
  std::optional<double> delta() const;
  // Unset without both values, and from 0 to more.
  std::optional<double> change() const;
  bool is_within_error() const;
  bool grew_by_more_than(double fraction) const;
};

// What `whyslow diff` makes of two files that other benchmark tools wrote.
struct FileComparison {
  std::string event;
  std::string unit;
  std::vector<std::string> other_events;  // That both files have.
  std::vector<ComparedBenchmark> rows;    // By the size of the delta, largest first.
  Warnings warnings;
};

// An empty `event` is the first that both have, and for a benchmark without that one, its own first.
FileComparison compare_files(const formats::ResultFile& base, const formats::ResultFile& candidate,
                             const std::string& event);

}  // namespace whyslow::results
