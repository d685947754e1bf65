#include "commands/publish/status.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "report/phrases/findings.h"
#include "report/phrases/phrases.h"
#include "report/phrases/results_phrases.h"
#include "report/results_report.h"
#include "verdict/causes.h"

namespace whyslow::commands {
namespace {

std::string annotation_text(const report::Finding& finding) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> lines;
  for (const report::Change& change : std::span(finding.changes).first(std::min(kMostNamed, finding.changes.size()))) {
    const results::Result& result = *change.results[0];
    lines.push_back(fmt::format("{}: {} {} ({} -> {})", printable(result.title()),
                                report::describe_result_change(result), printable(result.event),
                                report::describe_base(result), report::describe_candidate(result)));
  }
  if (finding.changes.size() > kMostNamed)
    lines.push_back("and " + count_of(static_cast<int64_t>(finding.changes.size() - kMostNamed), "more benchmark"));
  const results::Result* explained = finding.changes[0].explained;
  if (finding.causes.empty() || explained == nullptr) return join(lines, "\n");
  const diff::Diff& diff = *explained->diff;
  const auto row = std::ranges::find_if(
      diff.rows, [&](const diff::Row& own) { return verdict::cause_of(own).is(finding.causes[0]); });
  if (row == diff.rows.end()) return join(lines, "\n");
  for (const std::string& line : report::describe_row(diff, *row)) lines.push_back(printable(line));
  return join(lines, "\n");
}

}  // namespace

github::Status status_of(const results::Results& results, results::Acceptance acceptance, std::string context,
                         std::string url) {
  using verdict::Gate;
  const Gate gate = verdict::gate_of(results, acceptance);
  const char* red = gate == Gate::kRegressed ? "failure" : "error";
  return {std::move(context), gate == Gate::kPassed ? "success" : red, report::headline(results, acceptance),
          std::move(url)};
}

std::vector<github::Annotation> annotations_of(const results::Results& results, results::Acceptance acceptance) {
  constexpr size_t kMostOfAStep = 10;
  std::vector<github::Annotation> annotations;
  for (const report::Finding& finding : report::findings_in(results)) {
    if (finding.verdict != results::Verdict::kRegressed || annotations.size() == kMostOfAStep) break;
    const results::Cause cause = finding.causes.empty() ? results::Cause() : finding.causes[0];
    annotations.push_back(
        {.is_error = acceptance == results::Acceptance::kNone,
         .file = cause.in_repository ? cause.file : "",
         .line = cause.base_only ? 0 : cause.line,
         .title = cause.function.empty() ? "Regression" : "Regression in " + report::fitted_name(cause.function),
         .message = annotation_text(finding)});
  }
  for (const Error& failure : report::failures_in(results)) {
    if (annotations.size() < kMostOfAStep)
      annotations.push_back({.title = "Could not measure", .message = failure.what() + ("\n" + failure.remedy())});
  }
  return annotations;
}

}  // namespace whyslow::commands
