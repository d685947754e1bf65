#include "bot/intake.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "base/commit_id.h"
#include "base/text.h"
#include "bot/commands.h"
#include "bot/reports.h"
#include "forge/github/credentials.h"
#include "report/markdown/markdown.h"

namespace whyslow::bot {
namespace {

// A pull request as one event or answer had it.
struct PullState {
  github::PullRequest pull;
  std::string previous_head;  // If this event moved it.
  bool is_fork = true;
  bool is_labelled = false;
};

class Intake {
 public:
  Intake(Queue& queue, const RepositoryConfig& served) : queue_(queue), served_(served) {}

  std::string_view operator()(const github::Ignored& ignored) const { return ignored.why; }

  std::string_view operator()(const github::Pushed& push) {
    const auto is_live = [](const Job& job) { return job.state <= JobState::kDone; };
    if (std::ranges::any_of(queue_.jobs_of(served_.name, 0, push.commit), is_live))
      return "this commit has a job already";
    queue_.add({.repository = served_.name, .kind = JobKind::kTrack, .head = push.commit, .branch = push.branch});
    return "queued";
  }

  std::string_view operator()(const github::PullChanged& changed) {
    const PullState state = state_of(changed.pull, changed.previous_head);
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

  std::string_view operator()(const github::Approved& approved) {
    const PullState state = state_of(approved.pull);
    if (is_superseded(state)) return "the approval is of an earlier commit";
    if (!is_stale(state)) note(state);
    if (!state.pull.is_open) return "closed";
    const auto last = last_comparison(state.pull.number, state.pull.head);
    if (last && last->state == JobState::kDone) return "this commit has a job already";
    start(job_for(state));
    return "queued";
  }

  std::string_view operator()(const github::Commented& said) {
    const auto command = find_command(said.body);
    if (!command) return "no command";
    // All strangers share one reply, so that they cannot make the bot fill the page.
    if (command->verb == Command::Verb::kUnknown) {
      reply(said.pull, said.is_trusted ? said.comment : 0, help_reply());
      return "not a known command";
    }
    if (!said.is_trusted) {
      reply(said.pull, 0, "Only an owner, member or collaborator of this repository can give me commands.\n");
      return "the author is not an owner, member or collaborator";
    }
    if (command->verb == Command::Verb::kAccept) return accept(said, *command);
    // The event does not say which commit the pull request is at.
    queue_.add_to_outbox({.kind = OutboxItem::Kind::kCommand,
                          .repository = served_.name,
                          .pull = said.pull,
                          .subject = said.comment,
                          .text = command->line,
                          .said_at = said.said_at});
    return "command taken";
  }

  void command(const OutboxItem& item, const github::PullRequest& pull, double reading_seconds) {
    const Command command = *find_command(item.text);
    const PullState state = state_of(pull);
    const auto known = queue_.known_pull(served_.name, item.pull);
    const std::string& head = state.pull.head;
    if (!state.pull.is_open || !is_commit_id(head))
      return reply(item.pull, item.subject, "Nothing was run: this pull request is closed.\n");
    const int64_t head_since = std::max(known && known->head == head ? known->head_since : 0, pull.pushed_at);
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
  PullState state_of(const github::PullRequest& pull, const std::string& previous_head = {}) const {
    return {pull, previous_head, !equal_ignoring_case(pull.head_repository, served_.name),
            pull.has_label(served_.accept_label)};
  }

  // Deliveries come in any order, and their times are whole seconds.
  bool is_stale(const PullState& state) const {
    const auto known = queue_.known_pull(served_.name, state.pull.number);
    if (!known || state.pull.updated_at != known->updated_at) return known && state.pull.updated_at < known->updated_at;
    return state.pull.head == known->previous_head && state.previous_head != known->head;
  }

  bool is_superseded(const PullState& state) const {
    const auto known = queue_.known_pull(served_.name, state.pull.number);
    return is_stale(state) && (known->head != state.pull.head || !known->is_open);
  }

  // Returns whether its head has moved.
  bool note(const PullState& state) {
    const github::PullRequest& pull = state.pull;
    const auto known = queue_.known_pull(served_.name, pull.number);
    const bool is_same = known && known->head == pull.head;
    const std::string previous = state.previous_head.empty() && known ? known->head : state.previous_head;
    KnownPull now = known.value_or(KnownPull());
    if (!is_same) now.previous_head = previous;
    if (!is_same || !state.previous_head.empty()) now.head_since = pull.updated_at;
    now.head = pull.head;
    now.updated_at = pull.updated_at;
    now.is_labelled = state.is_labelled;
    now.is_open = pull.is_open;
    queue_.save_pull(served_.name, pull.number, now);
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
      if (other.state == JobState::kWaiting) queue_.release(other, "", 0, Attempt::kBlameless);
      return;
    }
    queue_.add(job);
  }

  // It holds for the commit that was reported when the maintainer wrote, and for no later one.
  std::string_view accept(const github::Commented& said, const Command& command) {
    auto known = queue_.known_pull(served_.name, said.pull);
    const auto job = known ? last_comparison(said.pull, known->head) : std::nullopt;
    const auto report = job ? queue_.report_of(job->id, results::Acceptance::kNone) : std::nullopt;
    const bool is_meant =
        job && (command.commit.empty() ? known->head_since <= said.said_at : command.commit == job->head);
    if (!report || report->state != "failure" || !is_meant) {
      reply(said.pull, said.comment,
            "Nothing was accepted: no regression has been reported for the latest commit, or it came after your "
            "comment.\n");
      return "there is no regression to accept";
    }
    known->accepted_head = job->head;
    known->accepted_by = said.author;
    queue_.save_pull(served_.name, said.pull, *known);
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

std::string_view take_event(Queue& queue, const github::Event& event, const Settings& settings) {
  if (const auto* ignored = std::get_if<github::Ignored>(&event.what)) return ignored->why;
  const RepositoryConfig* served = settings.find(event.repository);
  return served == nullptr ? "this repository is not in the bot's configuration"
                           : std::visit(Intake(queue, *served), event.what);
}

void take_command(Queue& queue, const OutboxItem& item, const github::PullRequest& pull, const RepositoryConfig& served,
                  double reading_seconds) {
  Intake(queue, served).command(item, pull, reading_seconds);
}

std::string acceptance_of(const Queue& queue, const Job& job, const RepositoryConfig& served) {
  const auto known = queue.known_pull(job.repository, job.pull);
  if (known && known->accepted_head == job.head) return "Accepted by " + report::md::code(known->accepted_by) + ".";
  return known && known->is_labelled ? "Accepted with the label " + report::md::code(served.accept_label) + "." : "";
}

}  // namespace whyslow::bot
