#include "forge/github/events.h"

#include <fmt/core.h>

#include "base/commit_id.h"
#include "base/text.h"
#include "forge/github/credentials.h"

namespace whyslow::github {
namespace {

using What = decltype(Event::what);

void require_field(bool is_valid, std::string_view field) {
  if (is_valid) return;
  throw input_error(fmt::format("the event has no valid `{}`", field), "Send the body as GitHub made it.");
}

bool is_maintainer(JsonValue writing) {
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

What read_push(JsonValue body) {
  const std::string commit = body["after"].string();
  const std::string branch = body["repository"]["default_branch"].string();
  require_field(is_commit_id(commit), "after");
  require_field(!body["ref"].string().empty(), "ref");
  if (body["ref"].string() != "refs/heads/" + branch) return Ignored{"not the default branch"};
  if (commit.find_first_not_of('0') == std::string::npos) return Ignored{"the branch was deleted"};
  return Pushed{branch, commit};
}

What read_pull_request(JsonValue body) {
  const std::string action = body["action"].string();
  PullChanged changed{checked_pull(body), body["before"].string(),
                      action == "opened" || action == "reopened" || action == "synchronize" ||
                          (action == "edited" && body["changes"]["base"].is_object())};

  if (action == "closed") changed.pull.is_open = false;
  return changed;
}

What read_review(JsonValue body) {
  const JsonValue review = body["review"];
  require_field(review.is_object(), "review");
  PullRequest pull = checked_pull(body);
  if (body["action"].string() != "submitted" || !equal_ignoring_case(review["state"].string(), "approved"))
    return Ignored{"not an approval"};
  if (!is_maintainer(review)) return Ignored{"the reviewer is not an owner, member or collaborator"};
  if (review["commit_id"].string() != pull.head) return Ignored{"the approval is of an earlier commit"};
  return Approved{std::move(pull)};
}

What read_comment(JsonValue body) {
  const JsonValue comment = body["comment"];
  require_field(number_in(comment["id"]) > 0, "comment.id");
  require_field(number_in(body["issue"]["number"]) > 0, "issue.number");
  // An edited comment is not read again, since its time would no longer tell what its author saw.
  if (body["action"].string() != "created" || !body["issue"]["pull_request"].is_object())
    return Ignored{"not a new comment on a pull request"};
  if (comment["user"]["type"].string() == "Bot") return Ignored{"no command"};
  return Commented{.pull = number_in(body["issue"]["number"]),
                   .comment = number_in(comment["id"]),
                   .said_at = time_in(comment["created_at"]),
                   .author = comment["user"]["login"].string().substr(0, 100),
                   .is_trusted = is_maintainer(comment),
                   .body = comment["body"].string()};
}

}  // namespace

Event read_event(std::string_view name, std::string_view body) {
  JsonDocument document;
  const JsonValue value = document.try_parse(body);
  if (!value.is_object())
    throw input_error("the body is not a JSON object", "Set the webhook's content type to application/json.");
  if (name == "ping") return {"", Ignored{"pong"}};
  static const std::map<std::string_view, What (*)(JsonValue)> kReaders{{"push", read_push},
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
