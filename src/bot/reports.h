#pragma once

#include <string>

#include "base/error.h"
#include "bot/jobs.h"
#include "bot/settings.h"
#include "results/results.h"

// What the bot says of a job.
namespace whyslow::bot {

// The line of a report that stands for who accepted it, or why nobody has, which is not known when the report is made.
inline constexpr std::string_view kAcceptanceLine = "\n<!-- acceptance -->\n";

std::string job_page(int64_t id);
std::string status_context(JobKind kind);

JobReport pending_report(const Job& job);
Outcome cancelled_outcome(const Job& job, std::string_view why);
Outcome failed_outcome(const Job& job, const Error& error, const Settings& settings);
// `folder` holds the job's profiles, and `page` is where the dashboard shows them.
Outcome measured_outcome(const Job& job, const results::Results& results, const sys::Path& folder,
                         const std::string& page, const Settings& settings);

}  // namespace whyslow::bot
