#pragma once

#include <string>

#include "bot/jobs.h"
#include "bot/settings.h"

// Which regressions of a pull request are accepted.
namespace whyslow::bot {

struct Standing {
  results::Acceptance acceptance = results::Acceptance::kNone;
  std::string why;  // As Markdown: who accepted it, or why an earlier acceptance does not hold. May be empty.
};

// Of the regressions that a job reported.
Standing standing_of(const Queue& queue, const Job& job, const RepositoryConfig& served);

// Notes the job's report as the one that a label would be put on for. Call it in the transaction that ends the job.
void note_report(Queue& queue, const Job& job, const JobReport& report);

}  // namespace whyslow::bot
