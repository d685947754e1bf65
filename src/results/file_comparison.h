#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/warning.h"
#include "formats/benchfiles/result_file.h"

namespace whyslow::results {

// One benchmark of two result files.
struct ComparedBenchmark {
  std::string name;
  std::string base_name;  // Empty if it is new.
  std::optional<double> base;
  std::optional<double> candidate;
  std::optional<double> error;  // 1.96 standard errors of the delta, where both files tell.
  std::string failure;          // In the candidate.

  double delta() const { return candidate.value_or(0) - base.value_or(0); }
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

// An empty `event` is the first that both have.
FileComparison compare_files(const formats::ResultFile& base, const formats::ResultFile& candidate,
                             const std::string& event);

}  // namespace whyslow::results
