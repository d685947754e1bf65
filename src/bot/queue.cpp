#include "bot/queue.h"

#include <algorithm>
#include <ctime>

namespace whyslow::bot {
namespace {

constexpr std::array<std::string_view, 3> kItemKinds{"report", "reply", "command"};

template <class Enum>
Enum named(const auto& names, const std::string& name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

// Of `SELECT * FROM bot_jobs`.
std::vector<Job> jobs_in(store::Statement rows) {
  std::vector<Job> jobs;
  while (rows.next()) {
    jobs.push_back({.id = rows.integer(0),
                    .repository = rows.text(1),
                    .kind = named<JobKind>(kJobKinds, rows.text(2)),
                    .pull = rows.integer(3),
                    .head = rows.text(4),
                    .branch = rows.text(5),
                    .is_fork = rows.integer(6) != 0,
                    .filter = rows.text(7),
                    .comment = rows.integer(8),
                    .state = named<JobState>(kJobStates, rows.text(9)),
                    .attempts = rows.integer(10),
                    .created_at = rows.integer(12),
                    .started_at = rows.integer(13),
                    .ended_at = rows.integer(14),
                    .detail = rows.text(15),
                    .page = rows.text(16)});
  }
  return jobs;
}

}  // namespace

int64_t seconds_now() { return std::time(nullptr); }

void Queue::add(const Job& job) {
  database_.execute(
      "INSERT INTO bot_jobs (repository, kind, pull, head, branch, is_fork, filter, comment, state, created_at) "
      "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      job.repository, name_of(job.kind), job.pull, job.head, job.branch, job.is_fork, job.filter, job.comment,
      name_of(job.state), seconds_now());
  Job added = job;
  added.id = database_.last_id();
  report_again(added);
}

std::optional<Job> Queue::find(int64_t id) const {
  std::vector<Job> jobs = jobs_in(database_.query("SELECT * FROM bot_jobs WHERE id = ?", id));
  return jobs.empty() ? std::nullopt : std::optional(std::move(jobs[0]));
}

std::vector<Job> Queue::jobs_of(const std::string& repository, int64_t pull, const std::string& head) const {
  return jobs_in(
      database_.query("SELECT * FROM bot_jobs WHERE repository = ? AND pull = ? AND head = ? ORDER BY id DESC",
                      repository, pull, head));
}

std::vector<Job> Queue::unfinished_of(const std::string& repository, int64_t pull) const {
  return jobs_in(
      database_.query("SELECT * FROM bot_jobs WHERE repository = ? AND pull = ? AND ended_at = 0", repository, pull));
}

std::vector<Job> Queue::unfinished(int64_t most) const {
  return jobs_in(
      database_.query("SELECT * FROM bot_jobs WHERE state IN ('running', 'queued', 'waiting') "
                      "ORDER BY state != 'running', state = 'waiting', attempts, id LIMIT ?",
                      most));
}

std::vector<Job> Queue::finished(int64_t most) const {
  return jobs_in(
      database_.query("SELECT * FROM bot_jobs WHERE ended_at != 0 ORDER BY ended_at DESC, id DESC LIMIT ?", most));
}

std::map<std::string, int64_t> Queue::count_by_state() const {
  std::map<std::string, int64_t> counts;
  for (const std::string_view state : kJobStates) counts.emplace(state, 0);
  for (auto rows = database_.query("SELECT state, count(*) FROM bot_jobs GROUP BY state"); rows.next();)
    counts[rows.text(0)] = rows.integer(1);
  return counts;
}

bool Queue::is_overtaken(const Job& job) const {
  return database_
      .integer(
          "SELECT 1 FROM bot_jobs WHERE repository = ? AND pull = ? AND kind = ? AND id > ? "
          "AND state IN ('done', 'failed')",
          job.repository, job.pull, name_of(job.kind), job.id)
      .has_value();
}

bool Queue::is_measured_elsewhere(const Job& job) const {
  return database_
      .integer(
          "SELECT 1 FROM bot_jobs WHERE state IN ('done', 'failed') AND repository = ? AND head = ? AND kind = ? AND "
          "pull != ?",
          job.repository, job.head, name_of(job.kind), job.pull)
      .has_value();
}

// One that has crashed goes behind the others.
std::optional<Job> Queue::claim() {
  const auto id = database_.integer(
      "SELECT id FROM bot_jobs WHERE state = 'queued' AND not_before <= ? ORDER BY attempts, id LIMIT 1",
      seconds_now());
  if (!id) return std::nullopt;
  database_.execute(
      "UPDATE bot_jobs SET state = 'running', attempts = attempts + 1, started_at = ?, detail = '' WHERE id = ?",
      seconds_now(), *id);
  return find(*id);
}

void Queue::release(const Job& job, std::string_view why, int64_t delay, bool blameless) {
  database_.execute(
      "UPDATE bot_jobs SET state = 'queued', detail = ?, not_before = ?, attempts = attempts - ? "
      "WHERE id = ? AND state IN ('waiting', 'running')",
      why, seconds_now() + delay, blameless && job.state == JobState::kRunning, job.id);
  if (job.state == JobState::kWaiting) report_again(job);
}

void Queue::end(const Job& job, const Outcome& outcome) {
  if (database_.execute(
          "UPDATE bot_jobs SET state = ?, detail = ?, page = ?, ended_at = ? WHERE id = ? AND ended_at = 0",
          name_of(outcome.state), outcome.report.description, outcome.page, seconds_now(), job.id) == 0)
    return;
  const auto save = [&](const JobReport& report, bool accepted) {
    database_.execute("INSERT INTO bot_reports VALUES (?, ?, ?, ?, ?)", job.id, accepted, report.state,
                      report.description, report.comment);
  };
  save(outcome.report, false);
  if (outcome.if_accepted) save(*outcome.if_accepted, true);
  report_again(job);
}

void Queue::report_again(const Job& job) {
  add_to_outbox({.kind = OutboxItem::Kind::kReport, .repository = job.repository, .pull = job.pull, .subject = job.id});
}

std::optional<JobReport> Queue::report_of(int64_t job, bool accepted) const {
  auto row = database_.query(
      "SELECT state, description, comment FROM bot_reports WHERE job = ? AND accepted <= ? ORDER BY accepted DESC", job,
      accepted);
  return row.next() ? std::optional(JobReport{row.text(0), row.text(1), row.text(2)}) : std::nullopt;
}

void Queue::save_log(int64_t job, std::string_view log) {
  database_.execute("INSERT OR REPLACE INTO bot_logs SELECT id, ? FROM bot_jobs WHERE id = ?", store::Blob{log}, job);
}

std::string Queue::log_of(int64_t job) const {
  auto row = database_.query("SELECT log FROM bot_logs WHERE job = ?", job);
  return row.next() ? row.text(0) : "";
}

// It takes the place of an earlier one on the same subject. If that is under way, its removal misses the new id.
void Queue::add_to_outbox(const OutboxItem& item) {
  const std::string_view kind = kItemKinds.at(static_cast<size_t>(item.kind));
  database_.execute("DELETE FROM bot_errands WHERE subject = ? AND kind = ? AND repository = ? AND pull = ?",
                    item.subject, kind, item.repository, item.pull);
  database_.execute(
      "INSERT INTO bot_errands (kind, repository, pull, subject, text, said_at) VALUES (?, ?, ?, ?, ?, ?)", kind,
      item.repository, item.pull, item.subject, item.text, item.said_at);
}

// Results and commands go before a backlog of pending statuses.
std::optional<OutboxItem> Queue::next_in_outbox() const {
  auto row = database_.query(
      "SELECT e.id, e.kind, e.repository, e.pull, subject, text, said_at, failures FROM bot_errands e "
      "LEFT JOIN bot_jobs j ON e.kind = 'report' AND j.id = subject WHERE e.not_before <= ? "
      "ORDER BY coalesce(j.state, '') IN ('waiting', 'queued', 'cancelled'), e.id LIMIT 1",
      seconds_now());
  if (!row.next()) return std::nullopt;
  return OutboxItem{row.integer(0), named<OutboxItem::Kind>(kItemKinds, row.text(1)),
                    row.text(2),    row.integer(3),
                    row.integer(4), row.text(5),
                    row.integer(6), row.integer(7)};
}

void Queue::postpone(const OutboxItem& item, int64_t delay) {
  database_.execute("UPDATE bot_errands SET failures = failures + 1, not_before = ? WHERE id = ?",
                    seconds_now() + delay, item.id);
}

void Queue::remove(const OutboxItem& item) { database_.execute("DELETE FROM bot_errands WHERE id = ?", item.id); }

int64_t Queue::outbox_size() const { return *database_.integer("SELECT count(*) FROM bot_errands"); }

void Queue::prune(uint64_t kept_jobs) {
  constexpr int64_t kDay = 86'400;
  constexpr int64_t kKeptDeliveries = 100'000;
  database_.execute(
      "DELETE FROM bot_jobs WHERE id IN (SELECT id FROM bot_jobs WHERE ended_at != 0 ORDER BY ended_at DESC, id DESC "
      "LIMIT -1 OFFSET ?) "
      "AND id NOT IN (SELECT subject FROM bot_errands WHERE kind = 'report')",
      kept_jobs);
  database_.execute("DELETE FROM bot_jobs WHERE state = 'waiting' AND created_at < ?", seconds_now() - 90 * kDay);
  database_.execute("DELETE FROM bot_deliveries WHERE rowid <= (SELECT max(rowid) FROM bot_deliveries) - ?",
                    kKeptDeliveries);
  database_.execute(
      "DELETE FROM bot_pulls WHERE updated_at < ? AND NOT EXISTS "
      "(SELECT 1 FROM bot_jobs j WHERE j.repository = bot_pulls.repository AND j.pull = number)",
      seconds_now() - 90 * kDay);
}

}  // namespace whyslow::bot
