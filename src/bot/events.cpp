#include "bot/events.h"

#include <fmt/core.h>

#include "base/commit_id.h"
#include "base/letter_case.h"
#include "forge/github/credentials.h"

namespace whyslow::bot {
namespace {

using github::Value;
using What = decltype(Event::what);

void require_field(bool is_valid, std::string_view field) {
  if (is_valid) return;
  throw input_error(fmt::format("the event has no valid `{}`", field), "Send the body as GitHub made it.");
}

bool is_maintainer(const Value& writing) {
  const std::string association = writing["author_association"].text();
  return association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR";
}

PullState checked_pull(const Value& body, const RepositoryConfig& served) {
  PullState state = PullState::from(body["pull_request"], served);
  require_field(state.pull.number > 0, "pull_request.number");
  require_field(is_commit_id(state.pull.head), "pull_request.head.sha");
  require_field(!state.pull.base_branch.empty(), "pull_request.base.ref");
  return state;
}

What read_push(const Value& body) {
  const std::string commit = body["after"].text();
  const std::string branch = body["repository"]["default_branch"].text();
  require_field(is_commit_id(commit), "after");
  require_field(!body["ref"].text().empty(), "ref");
  if (body["ref"].text() != "refs/heads/" + branch) return Ignored{"not the default branch"};
  if (commit.find_first_not_of('0') == std::string::npos) return Ignored{"the branch was deleted"};
  return Pushed{branch, commit};
}

What read_pull_request(const Value& body, const RepositoryConfig& served) {
  const std::string action = body["action"].text();
  PullChanged changed{checked_pull(body, served), action == "opened" || action == "reopened" ||
                                                      action == "synchronize" ||
                                                      (action == "edited" && body["changes"]["base"].is_object())};
  changed.state.previous_head = body["before"].text();
  if (action == "closed") changed.state.pull.is_open = false;
  return changed;
}

What read_review(const Value& body, const RepositoryConfig& served) {
  const Value review = body["review"];
  require_field(review.is_object(), "review");
  PullState state = checked_pull(body, served);
  if (body["action"].text() != "submitted" || !equal_ignoring_case(review["state"].text(), "approved"))
    return Ignored{"not an approval"};
  if (!is_maintainer(review)) return Ignored{"the reviewer is not an owner, member or collaborator"};
  if (review["commit_id"].text() != state.pull.head) return Ignored{"the approval is of an earlier commit"};
  return Approved{std::move(state)};
}

What read_comment(const Value& body) {
  const Value comment = body["comment"];
  require_field(comment["id"].number() > 0, "comment.id");
  require_field(body["issue"]["number"].number() > 0, "issue.number");
  // An edited comment is not read again, since its time would no longer tell what its author saw.
  if (body["action"].text() != "created" || !body["issue"]["pull_request"].is_object())
    return Ignored{"not a new comment on a pull request"};
  auto command = find_command(comment["body"].text());
  if (!command || comment["user"]["type"].text() == "Bot") return Ignored{"no command"};
  return Commanded{.pull = body["issue"]["number"].number(),
                   .comment = comment["id"].number(),
                   .said_at = comment["created_at"].time(),
                   .author = comment["user"]["login"].text().substr(0, 100),
                   .is_trusted = is_maintainer(comment),
                   .command = *std::move(command)};
}

}  // namespace

PullState PullState::from(const Value& value, const RepositoryConfig& served) {
  PullState state{.pull = github::PullRequest::from(value), .updated_at = value["updated_at"].time()};
  state.is_fork = !equal_ignoring_case(state.pull.head_repository, served.name);
  state.is_labelled = state.pull.has_label(served.accept_label);
  return state;
}

Event read_event(std::string_view name, std::string_view body, const Settings& settings) {
  const Value value = Value::parse(body).value_or(Value());
  if (!value.is_object())
    throw input_error("the body is not a JSON object", "Set the webhook's content type to application/json.");
  if (name == "ping") return {nullptr, Ignored{"pong"}};
  if (name != "push" && name != "pull_request" && name != "pull_request_review" && name != "issue_comment")
    return {nullptr, Ignored{"not an event that the bot acts on"}};
  const std::string repository = value["repository"]["full_name"].text();
  require_field(!repository.empty(), "repository.full_name");
  const RepositoryConfig* served = settings.find(repository);
  if (served == nullptr) return {nullptr, Ignored{"this repository is not in the bot's configuration"}};
  if (name == "push") return {served, read_push(value)};
  if (name == "issue_comment") return {served, read_comment(value)};
  return {served, name == "pull_request" ? read_pull_request(value, *served) : read_review(value, *served)};
}

}  // namespace whyslow::bot
