#include "forge/github/survey.h"

#include <fmt/core.h>

#include "base/commit_id.h"
#include "base/encodings.h"

namespace whyslow::github {
namespace {

std::optional<Pushed> default_tip(const Repository& repository) {
  const std::string branch = repository.find("").root()["default_branch"].string();
  if (branch.empty()) return std::nullopt;
  const std::string commit =
      repository.find("/git/ref/heads/" + percent_encoded(branch, "-._~/")).root()["object"]["sha"].string();
  return is_commit_id(commit) ? std::optional(Pushed{branch, commit}) : std::nullopt;
}

void add_queue_entries(const Repository& repository, std::vector<Happening>& found) {
  repository.find("/git/matching-refs/heads/gh-readonly-queue/").root().for_each([&](JsonValue ref) {
    const auto entry = queue_entry_of(ref["ref"].string());
    const std::string commit = ref["object"]["sha"].string();
    if (entry && is_commit_id(entry->base) && is_commit_id(commit)) found.emplace_back(Enqueued{*entry, commit});
  });
}

void add_writings(const Repository& repository, const PullRequest& pull, int64_t since, std::vector<Happening>& found) {
  repository.for_each(fmt::format("/pulls/{}/reviews", pull.number), [&](JsonValue review) {
    if (time_in(review["submitted_at"]) >= since) found.push_back(read_review_of(pull, review));
  });
  repository.for_each(fmt::format("/issues/{}/comments", pull.number), [&](JsonValue comment) {
    // The time of an edited one no longer tells what its author saw.
    const int64_t said_at = time_in(comment["created_at"]);
    if (said_at >= since && time_in(comment["updated_at"]) <= said_at)
      found.push_back(read_comment_on(pull.number, comment));
  });
}

}  // namespace

Survey survey(const Repository& repository, int64_t since, std::set<int64_t> watched_pulls) {
  Survey found{.tip = default_tip(repository), .pulls = repository.pull_requests_from("", "")};
  add_queue_entries(repository, found.others);
  for (const PullRequest& pull : found.pulls) {
    watched_pulls.erase(pull.number);
    if (pull.updated_at >= since) add_writings(repository, pull, since, found.others);
  }
  for (const int64_t number : watched_pulls) {
    if (auto closed = repository.pull_request(number)) found.pulls.push_back(*std::move(closed));
  }
  std::erase_if(found.pulls, [](const PullRequest& pull) { return pull.number <= 0 || !is_commit_id(pull.head); });
  return found;
}

}  // namespace whyslow::github
