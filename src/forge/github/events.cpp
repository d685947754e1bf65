#include "forge/github/events.h"

#include <fmt/core.h>

#include "base/commit_id.h"
#include "base/text.h"
#include "forge/github/credentials.h"

namespace whyslow::github {
namespace {

void require_field(bool is_valid, std::string_view field) {
  if (is_valid) return;
  throw input_error(fmt::format("the event has no valid `{}`", field), "Send the body as GitHub made it.");
}

bool is_associated(JsonValue writing) {
  const std::string association = writing["author_association"].string();
  return association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR";
}

PullRequest checked_pull(JsonValue body) {
  PullRequest pull = PullRequest::from(body["pull_request"]);
  require_field(pull.number > 0, "pull_request.number");
  require_field(is_commit_id(pull.head), "pull_request.head.sha");
  require_field(!pull.base_branch.empty(), "pull_request.base.ref");
  return pull;
}

Happening read_push(JsonValue body) {
  const std::string commit = body["after"].string();
  const std::string branch = body["repository"]["default_branch"].string();
  require_field(is_commit_id(commit), "after");
  require_field(!body["ref"].string().empty(), "ref");
  if (commit.find_first_not_of('0') == std::string::npos) return Ignored{"the branch was deleted"};
  // Only an App can have merge_group events.
  if (const auto entry = queue_entry_of(body["ref"].string()); entry && is_commit_id(entry->base))
    return Enqueued{*entry, commit};
  if (body["ref"].string() != "refs/heads/" + branch) return Ignored{"not the default branch"};
  const std::string before = body["before"].string();
  return Pushed{branch, commit, is_commit_id(before) ? before : ""};
}

Happening read_merge_group(JsonValue body) {
  const JsonValue group = body["merge_group"];
  QueueEntry entry = queue_entry_of(group["head_ref"].string()).value_or(QueueEntry());
  const std::string commit = group["head_sha"].string();
  entry.base = group["base_sha"].string();
  require_field(entry.pull != 0, "merge_group.head_ref");
  require_field(is_commit_id(commit), "merge_group.head_sha");
  require_field(is_commit_id(entry.base), "merge_group.base_sha");
  if (body["action"].text() == "checks_requested") return Enqueued{entry, commit};
  if (body["action"].text() == "destroyed" && body["reason"].text() != "merged") return Dequeued{entry.pull, commit};
  return Ignored{"the merge queue asks for nothing"};
}

Happening read_pull_request(JsonValue body) {
  const std::string action = body["action"].string();
  PullChanged changed{checked_pull(body), body["before"].string(),
                      action == "opened" || action == "reopened" || action == "synchronize" ||
                          (action == "edited" && body["changes"]["base"].is_object())};
  if (action == "labeled") changed.added_label = body["label"]["name"].string();
  if (action == "closed") changed.pull.is_open = false;
  return changed;
}

Happening read_review(JsonValue body) {
  const JsonValue review = body["review"];
  require_field(review.is_object(), "review");
  PullRequest pull = checked_pull(body);
  if (body["action"].string() != "submitted") return Ignored{"not an approval"};
  return read_review_of(std::move(pull), review);
}

Happening read_comment(JsonValue body) {
  const JsonValue comment = body["comment"];
  require_field(number_in(comment["id"]) > 0, "comment.id");
  require_field(number_in(body["issue"]["number"]) > 0, "issue.number");
  // An edited comment is not read again, since its time would no longer tell what its author saw.
  if (body["action"].string() != "created" || !body["issue"]["pull_request"].is_object())
    return Ignored{"not a new comment on a pull request"};
  return read_comment_on(number_in(body["issue"]["number"]), comment);
}

std::string author_of(JsonValue writing) { return writing["user"]["login"].string().substr(0, 100); }

}  // namespace

Happening read_review_of(PullRequest pull, JsonValue review) {
  if (!equal_ignoring_case(review["state"].text(), "approved") || author_of(review).empty())
    return Ignored{"not an approval"};
  if (review["commit_id"].string() != pull.head) return Ignored{"the approval is of an earlier commit"};
  return Approved{std::move(pull), number_in(review["id"]), author_of(review)};
}

Happening read_comment_on(int64_t pull, JsonValue comment) {
  if (comment["user"]["type"].text() == "Bot" || author_of(comment).empty()) return Ignored{"no command"};
  return Commented{.pull = pull,
                   .comment = number_in(comment["id"]),
                   .said_at = time_in(comment["created_at"]),
                   .author = author_of(comment),
                   .is_stranger = !is_associated(comment),
                   .body = comment["body"].string()};
}

Event read_event(std::string_view name, std::string_view body) {
  JsonDocument document;
  const JsonValue value = document.try_parse(body);
  if (!value.is_object())
    throw input_error("the body is not a JSON object", "Set the webhook's content type to application/json.");
  if (name == "ping") return {"", Ignored{"pong"}};
  static const std::map<std::string_view, Happening (*)(JsonValue)> kReaders{{"push", read_push},
                                                                             {"merge_group", read_merge_group},
                                                                             {"pull_request", read_pull_request},
                                                                             {"pull_request_review", read_review},
                                                                             {"issue_comment", read_comment}};
  const auto reader = kReaders.find(name);
  if (reader == kReaders.end()) return {"", Ignored{"not an event that the bot acts on"}};
  const std::string repository = value["repository"]["full_name"].string();
  require_field(!repository.empty(), "repository.full_name");
  return {repository, reader->second(value)};
}

bool is_signed(const http::Incoming& request, std::string_view secret) {
  return is_signed(request.body, request.header("x-hub-signature-256"), secret);
}

Delivery read_delivery(const http::Incoming& request) {
  constexpr size_t kLongestId = 200;
  const std::string id = request.header("x-github-delivery");
  const std::string name = request.header("x-github-event");
  if (name.empty() || id.size() > kLongestId || (id.empty() && name != "ping"))
    throw input_error("X-GitHub-Event or X-GitHub-Delivery is missing", "Send the headers as GitHub made them.");
  return {id, read_event(name, request.body)};
}

}  // namespace whyslow::github
