#include "forge/github/actions.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "forge/github/environment.h"
#include "forge/github/links.h"
#include "forge/github/merge_queue.h"
#include "sys/command.h"

namespace whyslow::github {
namespace {

JsonDocument read_workflow_event() {
  const std::string file = sys::environment_variable("GITHUB_EVENT_PATH");
  JsonDocument event;
  if (file.empty() || event.try_parse(sys::read_file(file))) return event;
  throw input_error(file + " is not JSON", "GITHUB_EVENT_PATH must name the file of the workflow's event.");
}

std::optional<PullRequest> pull_request_in(JsonValue event) {
  static const RE2 kReference(R"(refs/pull/(\d{1,15})/(?:merge|head))");
  PullRequest pull = PullRequest::from(event["pull_request"]);
  if (pull.number == 0 && event["issue"]["pull_request"].is_object()) pull.number = number_in(event["issue"]["number"]);
  if (pull.number == 0) pull.number = number_in(event["number"]);
  if (pull.number == 0) RE2::FullMatch(sys::environment_variable("GITHUB_REF"), kReference, &pull.number);
  return pull.number > 0 ? std::optional(pull) : std::nullopt;
}

std::string command_data(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) lines.push_back(replace_all(printable(line), "%", "%25"));
  return join(lines, "%0A");
}

std::string command_property(std::string_view text) {
  return replace_all(replace_all(command_data(text), ":", "%3A"), ",", "%2C");
}

}  // namespace

ActionsRun ActionsRun::from_variables() {
  ActionsRun run{.token = github::token(),
                 .api_url = github::api_url(),
                 .server_url = github::server_url(),
                 .repository = variable_or("GITHUB_REPOSITORY"),
                 .commit = variable_or("GITHUB_SHA"),
                 .summary_file = sys::environment_variable("GITHUB_STEP_SUMMARY")};
  if (const std::string id = variable_or("GITHUB_RUN_ID"); !id.empty() && !run.repository.empty())
    run.url = Links{run.server_url, run.repository}.run(id);
  return run;
}

Repository ActionsRun::open_repository() const {
  if (token.empty())
    throw input_error("GITHUB_TOKEN is not set", "Give the step `env: GITHUB_TOKEN: ${{ github.token }}`.");
  if (repository.empty()) throw input_error("GITHUB_REPOSITORY is not set", "Set it, or give --repo OWNER/NAME.");
  return {Api(api_url, [own = token](Token /*which*/) { return own; }), repository};
}

ActionsRun ActionsRun::from_environment() {
  const JsonDocument document = read_workflow_event();
  const JsonValue event = document.root();
  ActionsRun run = from_variables();
  if (const JsonValue trigger = event["workflow_run"]; trigger.is_object()) {
    const std::string origin = trigger["head_repository"]["full_name"].string();
    const std::string cause = trigger["event"].string();
    run.trigger = {trigger["head_sha"].string(), origin.substr(0, origin.find('/')), trigger["head_branch"].string(),
                   cause.empty() || cause.starts_with("pull_request")};
    run.url = trigger["html_url"].string();
    if (cause == "merge_group") run.queued_pull = queue_entry_of(run.trigger->head_branch).value_or(QueueEntry()).pull;
    return run;
  }
  run.pull_request = pull_request_in(event);
  if (event["action"].text() == "labeled") run.added_label = event["label"]["name"].string();
  if (run.pull_request) return run;
  const JsonValue group = event["merge_group"];
  const std::string branch = group ? group["head_ref"].string() : variable_or("GITHUB_REF");
  run.queued_pull = queue_entry_of(branch).value_or(QueueEntry()).pull;
  return run;
}

std::string workflow_command(const Annotation& annotation) {
  std::string place;
  if (!annotation.file.empty()) place = "file=" + command_property(annotation.file) + ",";
  if (!annotation.file.empty() && annotation.line != 0) place += fmt::format("line={},", annotation.line);
  return fmt::format("::{} {}title={}::{}\n", annotation.is_error ? "error" : "warning", place,
                     command_property(annotation.title), command_data(annotation.message));
}

}  // namespace whyslow::github
