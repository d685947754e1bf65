#include "bot/acceptance.h"

#include <fmt/core.h>

#include "report/markdown/markdown.h"
#include "verdict/acceptance.h"

namespace whyslow::bot {
namespace {

bool is_covered_by(const Reported& accepted, const Reported& reported) {
  using verdict::Regressions;
  // An older version kept no sizes.
  if (reported.regressions.empty()) return accepted.head == reported.head;
  return Regressions::parse(accepted.regressions).covers(Regressions::parse(reported.regressions));
}

}  // namespace

Standing standing_of(const Queue& queue, const Job& job, const RepositoryConfig& served) {
  using results::Acceptance;
  const auto known = queue.known_pull(job.repository, job.pull);
  const auto report = queue.report_of(job.id, Acceptance::kNone);
  if (!known || !report) return {};
  const Reported reported{job.head, report->regressions};
  const std::string label = report::md::code(served.accept_label);
  if (is_covered_by(known->by_command, reported))
    return {Acceptance::kAccepted, "Accepted by " + report::md::code(known->accepted_by) + "."};
  if (known->label_counts && is_covered_by(known->by_label, reported))
    return {Acceptance::kAccepted, "Accepted with the label " + label + "."};
  if (known->is_labelled && !known->label_counts)
    return {.why = "The label " + label + " counts only from someone who can write to the repository."};
  if (!known->is_labelled && known->by_command.head.empty()) return {};
  return {.why =
              fmt::format("This is not accepted: an acceptance holds only for the regressions that had been reported "
                          "by then, at about that size. To accept anew, comment `@whyslow accept`{}.",
                          known->is_labelled ? ", or take the label " + label + " off and put it on again" : "")};
}

void note_report(Queue& queue, const Job& job, const JobReport& report) {
  auto known = queue.known_pull(job.repository, job.pull);
  if (!known || job.kind != JobKind::kCompare) return;
  known->latest = {job.head, report.regressions};
  // A label that was put on before there was a report is for the first one.
  if (known->is_labelled && known->by_label.head.empty()) known->by_label = known->latest;
  queue.save_pull(job.repository, job.pull, *known);
}

}  // namespace whyslow::bot
