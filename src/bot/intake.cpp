#include "bot/intake.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/commit_id.h"
#include "bot/reports.h"
#include "forge/github/credentials.h"
#include "report/markdown/markdown.h"

namespace whyslow::bot {
namespace {

// What the bot last heard of a pull request.
struct KnownPull {
  std::string head;
  std::string previous_head;
  int64_t head_since = 0;
  int64_t updated_at = 0;
  bool is_labelled = false;
  std::string accepted_head;
  std::string accepted_by;
  bool is_open = true;
};

std::optional<KnownPull> known_pull(const Queue& queue, const std::string& repository, int64_t number) {
  auto row = queue.database().query(
      "SELECT head, previous_head, head_since, updated_at, labelled, accepted_head, accepted_by, is_open "
      "FROM bot_pulls WHERE repository = ? AND number = ?",
      repository, number);
  if (!row.next()) return std::nullopt;
  return KnownPull{row.text(0),         row.text(1), row.integer(2), row.integer(3),
                   row.integer(4) != 0, row.text(5), row.text(6),    row.integer(7) != 0};
}

class Intake {
 public:
  Intake(Queue& queue, const RepositoryConfig& served) : queue_(queue), served_(served) {}

  std::string_view operator()(const Ignored& ignored) const { return ignored.why; }

  std::string_view operator()(const Pushed& push) {
    const auto is_live = [](const Job& job) { return job.state <= JobState::kDone; };
    if (std::ranges::any_of(queue_.jobs_of(served_.name, 0, push.commit), is_live))
      return "this commit has a job already";
    queue_.add({.repository = served_.name, .kind = JobKind::kTrack, .head = push.commit, .branch = push.branch});
    return "queued";
  }

  std::string_view operator()(const PullChanged& changed) {
    const PullState& state = changed.state;
    const auto last = last_comparison(state.pull.number, state.pull.head);
    // A label or a review may overtake the push that it follows, which must still be measured.
    if (is_superseded(state) || (is_stale(state) && last)) return "a later event came first";
    const bool has_moved = !is_stale(state) && note(state);
    if (!state.pull.is_open) return "closed";
    if (!changed.wants_measuring && !has_moved) return "noted";
    // After a push back to a commit that was measured, the comment is of another.
    if (last && last->state <= JobState::kDone && last->branch == state.pull.base_branch && !has_moved)
      return "this commit has a job already";
    cancel_unfinished(state.pull.number, "Replaced by a newer job",
                      [](const Job& job) { return job.kind == JobKind::kCompare; });
    Job job = job_for(state);
    if (state.is_fork) job.state = JobState::kWaiting;
    queue_.add(job);
    return state.is_fork ? "a fork waits for a maintainer" : "queued";
  }

  std::string_view operator()(const Approved& approved) {
    const PullState& state = approved.state;
    if (is_superseded(state)) return "the approval is of an earlier commit";
    if (!is_stale(state)) note(state);
    if (!state.pull.is_open) return "closed";
    const auto last = last_comparison(state.pull.number, state.pull.head);
    if (last && last->state == JobState::kDone) return "this commit has a job already";
    start(job_for(state));
    return "queued";
  }

  std::string_view operator()(const Commanded& said) {
    // All strangers share one reply, so that they cannot make the bot fill the page.
    if (said.command.verb == Command::Verb::kUnknown) {
      reply(said.pull, said.is_trusted ? said.comment : 0, help_reply());
      return "not a known command";
    }
    if (!said.is_trusted) {
      reply(said.pull, 0, "Only an owner, member or collaborator of this repository can give me commands.\n");
      return "the author is not an owner, member or collaborator";
    }
    if (said.command.verb == Command::Verb::kAccept) return accept(said);
    // The event does not say which commit the pull request is at.
    queue_.add_to_outbox({.kind = OutboxItem::Kind::kCommand,
                          .repository = served_.name,
                          .pull = said.pull,
                          .subject = said.comment,
                          .text = said.command.line,
                          .said_at = said.said_at});
    return "command taken";
  }

  void command(const OutboxItem& item, const github::Value& pull, double reading_seconds) {
    const Command command = *find_command(item.text);
    const PullState state = PullState::from(pull, served_);
    const auto known = known_pull(queue_, served_.name, item.pull);
    const std::string& head = state.pull.head;
    if (!state.pull.is_open || !is_commit_id(head))
      return reply(item.pull, item.subject, "Nothing was run: this pull request is closed.\n");
    const int64_t head_since =
        std::max(known && known->head == head ? known->head_since : 0, pull["head"]["repo"]["pushed_at"].time());
    const bool was_seen = head_since != 0 && static_cast<double>(item.said_at - head_since) >= reading_seconds;
    const bool is_overtaken = is_superseded(state);
    if (is_overtaken || (command.commit.empty() ? state.is_fork && !was_seen : command.commit != head)) {
      return reply(
          item.pull, item.subject,
          fmt::format(
              "Nothing was run: the pull request was pushed to, and {0} may not be the commit that you saw. Once "
              "you have read it, approve it, or end the command with `commit={0}`.\n",
              is_overtaken ? known->head : head));
    }
    if (!is_stale(state)) note(state);
    Job job = job_for(state);
    if (!command.filter.empty())
      job.kind = command.verb == Command::Verb::kProfile ? JobKind::kProfile : JobKind::kFiltered;
    job.filter = command.filter;
    job.comment = item.subject;
    start(job);
  }

 private:
  // Deliveries come in any order, and their times are whole seconds.
  bool is_stale(const PullState& state) const {
    const auto known = known_pull(queue_, served_.name, state.pull.number);
    if (!known || state.updated_at != known->updated_at) return known && state.updated_at < known->updated_at;
    return state.pull.head == known->previous_head && state.previous_head != known->head;
  }

  bool is_superseded(const PullState& state) const {
    const auto known = known_pull(queue_, served_.name, state.pull.number);
    return is_stale(state) && (known->head != state.pull.head || !known->is_open);
  }

  // Returns whether its head has moved.
  bool note(const PullState& state) {
    const github::PullRequest& pull = state.pull;
    const auto known = known_pull(queue_, served_.name, pull.number);
    const bool is_same = known && known->head == pull.head;
    const std::string previous = state.previous_head.empty() && known ? known->head : state.previous_head;
    queue_.database().execute(
        "INSERT INTO bot_pulls (repository, number, head, previous_head, head_since, updated_at, labelled, is_open) "
        "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE SET head = ?3, previous_head = ?4, "
        "head_since = ?5, updated_at = ?6, labelled = ?7, is_open = ?8",
        served_.name, pull.number, pull.head, is_same ? known->previous_head : previous,
        is_same && state.previous_head.empty() ? known->head_since : state.updated_at, state.updated_at,
        state.is_labelled, pull.is_open);
    cancel_unfinished(pull.number, pull.is_open ? "Replaced by a newer commit" : "The pull request was closed",
                      [&](const Job& job) { return job.head != pull.head || !pull.is_open; });
    if (known && known->is_labelled != state.is_labelled) {
      if (const auto last = last_comparison(pull.number, pull.head)) queue_.report_again(*last);
    }
    return known && !is_same;
  }

  void cancel_unfinished(int64_t pull, std::string_view why, const std::function<bool(const Job&)>& chosen) {
    for (const Job& job : queue_.unfinished_of(served_.name, pull)) {
      if (chosen(job)) queue_.end(job, cancelled_outcome(job, why));
    }
  }

  std::optional<Job> last_comparison(int64_t pull, const std::string& head) const {
    const std::vector<Job> jobs = queue_.jobs_of(served_.name, pull, head);
    const auto found = std::ranges::find(jobs, JobKind::kCompare, &Job::kind);
    return found == jobs.end() ? std::nullopt : std::optional(*found);
  }

  Job job_for(const PullState& state) const {
    return {.repository = served_.name,
            .pull = state.pull.number,
            .head = state.pull.head,
            .branch = state.pull.base_branch,
            .is_fork = state.is_fork};
  }

  // It has a maintainer's consent.
  void start(const Job& job) {
    for (const Job& other : queue_.jobs_of(job.repository, job.pull, job.head)) {
      if (job.comment != 0 && other.comment == job.comment) return;
      if (other.has_ended() || other.kind != job.kind || other.filter != job.filter) continue;
      if (other.state == JobState::kWaiting) queue_.release(other, "", 0, true);
      return;
    }
    queue_.add(job);
  }

  // It holds for the commit that was reported when the maintainer wrote, and for no later one.
  std::string_view accept(const Commanded& said) {
    const auto known = known_pull(queue_, served_.name, said.pull);
    const auto job = known ? last_comparison(said.pull, known->head) : std::nullopt;
    const auto report = job ? queue_.report_of(job->id, false) : std::nullopt;
    const bool is_meant =
        job && (said.command.commit.empty() ? known->head_since <= said.said_at : said.command.commit == job->head);
    if (!report || report->state != "failure" || !is_meant) {
      reply(said.pull, said.comment,
            "Nothing was accepted: no regression has been reported for the latest commit, or it came after your "
            "comment.\n");
      return "there is no regression to accept";
    }
    queue_.database().execute(
        "UPDATE bot_pulls SET accepted_head = ?, accepted_by = ? WHERE repository = ? AND number = ?", job->head,
        said.author, served_.name, said.pull);
    queue_.report_again(*job);
    return "accepted";
  }

  void reply(int64_t pull, int64_t comment, std::string_view text) {
    queue_.add_to_outbox({.kind = OutboxItem::Kind::kReply,
                          .repository = served_.name,
                          .pull = pull,
                          .subject = comment,
                          .text = std::string(text)});
  }

  Queue& queue_;
  const RepositoryConfig& served_;
};

}  // namespace

bool store_delivery(Queue& queue, const std::string& id) {
  return queue.database().execute("INSERT OR IGNORE INTO bot_deliveries VALUES (?, ?)", id, seconds_now()) != 0;
}

std::string_view take_event(Queue& queue, const Event& event) {
  if (const auto* ignored = std::get_if<Ignored>(&event.what)) return ignored->why;
  return std::visit(Intake(queue, *event.served), event.what);
}

void take_command(Queue& queue, const OutboxItem& item, const github::Value& pull, const RepositoryConfig& served,
                  double reading_seconds) {
  Intake(queue, served).command(item, pull, reading_seconds);
}

std::string acceptance_of(const Queue& queue, const Job& job, const RepositoryConfig& served) {
  const auto known = known_pull(queue, job.repository, job.pull);
  if (known && known->accepted_head == job.head) return "Accepted by " + report::md::code(known->accepted_by) + ".";
  return known && known->is_labelled ? "Accepted with the label " + report::md::code(served.accept_label) + "." : "";
}

}  // namespace whyslow::bot
