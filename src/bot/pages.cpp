#include "bot/pages.h"

#include <fmt/chrono.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include "base/commit_id.h"
#include "base/encodings.h"
#include "base/numbers.h"
#include "base/text.h"
#include "report/json/json.h"

namespace whyslow::bot {
namespace {

constexpr int64_t kMostListed = 200;

constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 72rem; margin: 0 auto; padding: 1rem; }
nav a { margin-right: 1rem; }
h1 { font-size: 1.4rem; } h2 { font-size: 1.1rem; margin-top: 2rem; }
div { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .4rem .8rem .4rem 0; border-bottom: 1px solid #8884; white-space: nowrap; }
td:last-child { white-space: normal; overflow-wrap: anywhere; min-width: 16rem; width: 100%; }
b { padding: .1rem .5rem; border-radius: 1rem; background: #8883; font-weight: 500; }
.running { background: #38f5; } .failed { background: #e625; } .waiting { background: #db25; }
pre { padding: 1rem; background: #8882; overflow-x: auto; font-size: .85rem; }
)";

std::string anchor(std::string_view url, std::string_view label) {
  return fmt::format(R"(<a href="{}">{}</a>)", html_escaped(url), html_escaped(label));
}

std::string duration_text(int64_t seconds) {
  if (seconds < 120) return fmt::format("{} s", seconds);
  return seconds < 7200 ? fmt::format("{} min", seconds / 60) : fmt::format("{} h", seconds / 3600);
}

// `root` leads from the page to the dashboard.
std::string job_row(const Job& job, const Settings& settings, const std::string& root) {
  const github::Links links = settings.links(job.repository);
  const std::string subject =
      job.pull == 0 ? html_escaped(job.repository + " " + job.branch)
                    : anchor(links.pull_request(job.pull), fmt::format("{}#{}", job.repository, job.pull));
  const bool has_run = job.started_at != 0 && job.state != JobState::kQueued;
  std::string detail = job.page.empty() ? html_escaped(job.detail) : anchor(root + job.page.substr(1), job.detail);
  if (job.state == JobState::kWaiting) detail = "A fork needs a maintainer's approval";
  return fmt::format(
      R"(<tr><td>{}<td><b class="{}">{}</b><td>{}<td><code>{}</code><td>{} <code>{}</code><td>{:%Y-%m-%d %H:%M}<td>{}<td>{})",
      anchor(fmt::format("{}jobs/{}", root, job.id), std::to_string(job.id)), name_of(job.state), name_of(job.state),
      subject, anchor(links.commit(job.head), short_id(job.head)), name_of(job.kind),
      html_escaped(job.filter.substr(0, 40)), fmt::gmtime(job.created_at),
      has_run ? duration_text((job.has_ended() ? job.ended_at : seconds_now()) - job.started_at) : "", detail);
}

std::string job_table(const std::vector<Job>& jobs, const Settings& settings, const std::string& root) {
  if (jobs.empty()) return "<p>None.";
  std::string html = "<div><table><tr><th>Job<th>State<th>For<th>Commit<th>Work<th>Asked (UTC)<th>Ran<th>Outcome\n";
  for (const Job& job : jobs) html += job_row(job, settings, root) + "\n";
  return html + "</table></div>";
}

http::Reply plain_page(std::string_view title, std::string_view root, bool is_live, std::string_view body) {
  return {.type = "text/html; charset=utf-8",
          .body = fmt::format(
              R"(<!doctype html><html lang="en"><meta charset="utf-8"><title>{0} · whyslow</title>)"
              R"(<meta name="viewport" content="width=device-width, initial-scale=1">{1}<style>{2}</style>)"
              R"(<nav><a href="{3}">Dashboard</a><a href="{3}queue">Queue</a></nav><main><h1>{0}</h1>{4}</main>)",
              title, is_live ? R"(<meta http-equiv="refresh" content="15">)" : "", kStyle, root, body),
          .headers = {
              {"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}}};
}

}  // namespace

http::Reply queue_page(const Queue& queue, const Settings& settings) {
  std::map<std::string, int64_t> counts = queue.count_by_state();
  const std::string summary =
      settings.repositories.empty()
          ? "No repository is configured."
          : fmt::format("{} running, {} queued, {} waiting for approval. {} to send to GitHub.", counts["running"],
                        format_count(counts["queued"]), format_count(counts["waiting"]),
                        count_of(queue.outbox_size(), "update"));
  return plain_page("Queue", "./", true,
                    fmt::format("<p>{}<h2>Next</h2>{}<h2>Finished</h2>{}", summary,
                                job_table(queue.unfinished(kMostListed), settings, "./"),
                                job_table(queue.finished(kMostListed), settings, "./")));
}

http::Reply page_of_job(const Queue& queue, const Job& job, const Settings& settings) {
  std::string raw = queue.log_of(job.id);
  static const RE2 kColour("\x1b\\[[0-9;]*[mK]", RE2::Latin1);
  RE2::GlobalReplace(&raw, kColour, "");
  std::string log;
  for (const std::string_view line : split_lines(raw)) log += html_escaped(replace_all(line, "\t", "    ")) + "\n";
  return plain_page(fmt::format("Job {}", job.id), "../", !job.has_ended(),
                    job_table({job}, settings, "../") + "<h2>Log</h2>" +
                        (log.empty() ? "<p>Nothing yet." : R"(<pre tabindex="0">)" + log + "</pre>"));
}

http::Reply jobs_json(const Queue& queue) {
  report::Json jobs = report::Json::array();
  for (const std::vector<Job>& list : {queue.unfinished(kMostListed), queue.finished(kMostListed)}) {
    for (const Job& job : list) {
      jobs.push_back({{"id", job.id},
                      {"repository", job.repository},
                      {"kind", name_of(job.kind)},
                      {"pull_request", job.pull == 0 ? report::Json() : report::Json(job.pull)},
                      {"commit", job.head},
                      {"state", name_of(job.state)},
                      {"attempts", job.attempts},
                      {"detail", report::or_null(job.detail)},
                      {"page", report::or_null(job.page)}});
    }
  }
  return {.body = report::dump({{"schema", report::kSchema},
                                {"counts", queue.count_by_state()},
                                {"unsent", queue.outbox_size()},
                                {"jobs", jobs}})};
}

}  // namespace whyslow::bot
