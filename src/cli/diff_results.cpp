#include "cli/diff_results.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.h"
#include "results/file_comparison.h"

namespace whyslow::cli {

Status diff_results(const formats::ResultFile& base, const formats::ResultFile& candidate, const std::string& event,
                    std::optional<double> fail_above, const Output& output) {
  using results::ComparedBenchmark;
  const results::FileComparison comparison = results::compare_files(base, candidate, event);
  print_warnings(comparison.warnings);
  if (output.format() == Format::kHtml) {
    output.write_page(report::render_html(comparison));
  } else {
    output.write(comparison);
  }
  if (!fail_above) return Status::kOk;

  // Each benchmark is judged alone, since in a sum a long one would hide all others.
  const auto grown = std::ranges::count_if(
      comparison.rows, [&](const ComparedBenchmark& row) { return row.grew_by_more_than(*fail_above); });
  if (grown > 0)
    print_note(fmt::format("{} grew by more than {}.", count_of(grown, "benchmark"), format_percent(*fail_above)));
  for (const ComparedBenchmark& row : comparison.rows) {
    if (row.unjudged != results::Unjudged::kNo && row.unjudged != results::Unjudged::kFailed)
      print_note(fmt::format("{} was not judged: {}.", row.name, row.reason));
  }
  if (const auto failed = std::ranges::count(comparison.rows, results::Unjudged::kFailed, &ComparedBenchmark::unjudged))
    print_note(fmt::format("{} failed in the candidate.", count_of(failed, "benchmark")));
  if (std::ranges::any_of(comparison.rows, &ComparedBenchmark::is_unmeasured)) return Status::kNotMeasured;
  if (std::ranges::none_of(comparison.rows, [](const ComparedBenchmark& row) { return row.base && row.candidate; })) {
    print_note("No benchmark has a value in both files, so nothing was compared.");
    return Status::kNotMeasured;
  }
  return grown > 0 ? Status::kRegression : Status::kOk;
}

}  // namespace whyslow::cli
