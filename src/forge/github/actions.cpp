#include "forge/github/actions.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.h"
#include "forge/github/environment.h"
#include "sys/command.h"

namespace whyslow::github {
namespace {

Value read_event() {
  const std::string file = sys::environment_variable("GITHUB_EVENT_PATH");
  if (file.empty()) return {};
  if (auto event = Value::parse(sys::read_file(file))) return *std::move(event);
  throw input_error(file + " is not JSON", "GITHUB_EVENT_PATH must name the file of the workflow's event.");
}

std::optional<PullRequest> pull_request_in(const Value& event) {
  static const RE2 kReference(R"(refs/pull/(\d{1,15})/(?:merge|head))");
  PullRequest pull = PullRequest::from(event["pull_request"]);
  if (pull.number == 0 && event["issue"]["pull_request"].is_object()) pull.number = event["issue"]["number"].number();
  if (pull.number == 0) pull.number = event["number"].number();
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

ActionsRun ActionsRun::from_environment() {
  const Value event = read_event();
  ActionsRun run{.token = variable_or("GITHUB_TOKEN"),
                 .api_url = github::api_url(),
                 .server_url = github::server_url(),
                 .repository = variable_or("GITHUB_REPOSITORY"),
                 .commit = variable_or("GITHUB_SHA"),
                 .summary_file = sys::environment_variable("GITHUB_STEP_SUMMARY")};
  if (const Value trigger = event["workflow_run"]; trigger.is_object()) {
    const std::string origin = trigger["head_repository"]["full_name"].text();
    const std::string cause = trigger["event"].text();
    run.trigger = {trigger["head_sha"].text(), origin.substr(0, origin.find('/')), trigger["head_branch"].text(),
                   cause.empty() || cause.starts_with("pull_request")};
    run.url = trigger["html_url"].text();
    return run;
  }
  run.pull_request = pull_request_in(event);
  if (const std::string id = variable_or("GITHUB_RUN_ID"); !id.empty() && !run.repository.empty())
    run.url = fmt::format("{}/{}/actions/runs/{}", run.server_url, run.repository, id);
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
