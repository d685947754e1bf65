#include "forge/github/repository.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "base/commit_id.h"
#include "base/encodings.h"
#include "base/text.h"

namespace whyslow::github {
namespace {

std::string url_encoded(std::string_view text) { return percent_encoded(text, "-._~"); }

std::string marker_start(const std::string& key) { return fmt::format("<!-- whyslow {} ", url_encoded(key)); }

bool is_bot(JsonValue user) { return user["type"].text() == "Bot" || user["login"].text().ends_with("[bot]"); }

// GitHub takes 140 characters, none of them beyond the basic plane.
std::string as_description(std::string_view text) {
  constexpr size_t kLongest = 140;
  std::string ascii;
  for (const char letter : text) {
    if (letter >= ' ' && letter <= '~') ascii += letter;
  }
  return ascii.size() <= kLongest ? ascii : ascii.substr(0, kLongest - 3) + "...";
}

}  // namespace

bool is_repository_name(std::string_view text) {
  static const RE2 kName(R"(\w[\w-]{0,99}/[\w.-]{1,100})");
  return RE2::FullMatch({text.data(), text.size()}, kName) && !text.ends_with("/.") && !text.ends_with("/..");
}

PullRequest PullRequest::from(JsonValue value) {
  PullRequest pull{.number = number_in(value["number"]),
                   .is_open = value["state"].string() != "closed",
                   .head = value["head"]["sha"].string(),
                   .head_repository = value["head"]["repo"]["full_name"].string(),
                   .base_branch = value["base"]["ref"].string(),
                   .updated_at = time_in(value["updated_at"]),
                   .pushed_at = time_in(value["head"]["repo"]["pushed_at"])};
  for (const JsonValue label : value["labels"].elements()) pull.labels.push_back(label["name"].string());
  return pull;
}

bool PullRequest::has_label(std::string_view label) const {
  return std::ranges::any_of(labels, [&](const std::string& own) { return equal_ignoring_case(own, label); });
}

Repository::Repository(Api api, const std::string& name) : api_(std::move(api)), path_("/repos/" + name) {
  if (!is_repository_name(name))
    throw input_error(fmt::format("`{}` is not a repository's name", name), "Write it as OWNER/NAME.");
}

std::optional<PullRequest> Repository::pull_request(int64_t number) const {
  const auto value = api_.find(fmt::format("{}/pulls/{}", path_, number));
  return value.root().is_object() ? std::optional(PullRequest::from(value.root())) : std::nullopt;
}

PullRequest Repository::require_pull_request(int64_t number) const {
  return PullRequest::from(api_.get(fmt::format("{}/pulls/{}", path_, number)).root());
}

std::vector<PullRequest> Repository::pull_requests_from(const std::string& owner, const std::string& branch) const {
  std::vector<PullRequest> pulls;
  const std::string head = owner.empty() || branch.empty() ? "" : "&head=" + url_encoded(owner + ":" + branch);
  api_.for_each(path_ + "/pulls?state=open" + head, [&](JsonValue pull) { pulls.push_back(PullRequest::from(pull)); });
  return pulls;
}

bool Repository::is_merge_of(const std::string& commit, const std::string& head) const {
  if (!is_commit_id(commit)) return false;
  const JsonDocument merge = api_.find(path_ + "/commits/" + commit);
  const std::vector<JsonValue> parents = merge.root()["parents"].elements();
  return parents.size() == 2 && parents[1]["sha"].string() == head;
}

bool Repository::can_write(const std::string& login) const {
  try {
    // The role `maintain` is given as `write`, and `triage` as `read`.
    const JsonDocument answer = api_.get(fmt::format("{}/collaborators/{}/permission", path_, url_encoded(login)));
    const std::string_view permission = answer.root()["permission"].text();
    return permission == "admin" || permission == "write";
  } catch (const Refused& refusal) {
    if (refusal.status() != 404) throw;
    return false;
  }
}

Labelling Repository::labelling(int64_t number, std::string_view label) const {
  Labelling last;
  std::string person;  // An App that can label was given that right by an administrator.
  try {
    api_.for_each(fmt::format("{}/issues/{}/events", path_, number), [&](JsonValue event) {
      if (event["event"].text() != "labeled" || !equal_ignoring_case(event["label"]["name"].text(), label)) return;
      last.id = number_in(event["id"]);
      person = is_bot(event["actor"]) ? "" : event["actor"]["login"].string();
    });
    last.is_by_writer = person.empty() || can_write(person);
  } catch (const Refused& refusal) {
    // A token that may not ask still knows that only someone with a role in the repository can label.
    if (!refusal.is_forbidden()) throw;
  }
  return last;
}

void Repository::set_status(const std::string& commit, const Status& status) const {
  const std::string description = as_description(status.description);
  const std::string path = fmt::format("{}/commits/{}/statuses?per_page=100", path_, commit);
  const JsonDocument newest_first = api_.find(path);
  for (const JsonValue last : newest_first.root().elements()) {
    if (last["context"].string() != status.context) continue;
    if (last["state"].string() == status.state && last["description"].string() == description &&
        last["target_url"].string() == status.url)
      return;
    break;
  }
  api_.send("POST", fmt::format("{}/statuses/{}", path_, commit),
            json_object({{"context", status.context},
                         {"state", status.state},
                         {"description", description},
                         {"target_url", status.url}}));
}

// Empty if GitHub does not tell. An App's token has no user, and only GraphQL names its bot.
std::string Repository::own_login() const {
  if (std::string user = api_.find("/user").root()["login"].string(); !user.empty()) return user;
  try {
    const std::string bot = api_.query("{viewer{login}}").root()["data"]["viewer"]["login"].string();
    return bot.empty() || bot.ends_with("[bot]") ? bot : bot + "[bot]";
  } catch (const Refused&) {
    return "";
  }
}

// Anyone can copy the marker, or have another bot quote it, so the author counts too.
std::vector<Repository::Posted> Repository::own_comments(int64_t number, const std::string& key) const {
  const std::string start = marker_start(key);
  std::string us;
  bool has_asked = false;
  std::vector<Posted> own;
  api_.for_each(fmt::format("{}/issues/{}/comments", path_, number), [&](JsonValue comment) {
    const std::string body(trim(comment["body"].text()));
    const std::string last_line = body.substr(body.rfind('\n') + 1);
    if (!last_line.starts_with(start)) return;
    const std::string login = comment["user"]["login"].string();
    const bool is_of_actions = login == "github-actions[bot]";
    if (!is_of_actions && !std::exchange(has_asked, true)) us = own_login();
    const bool is_ours = is_of_actions || (!us.empty() && login == us);
    // A bot's may be ours. To post another at each run would be worse than to edit it.
    if (!is_ours && !(us.empty() && is_bot(comment["user"]))) return;
    static const RE2 kRest(R"((\S*) (?:(.*) )?-->)");
    Posted posted{.id = number_in(comment["id"]), .body = body};
    RE2::FullMatch(last_line.substr(start.size()), kRest, &posted.commit, &posted.record);
    if (!is_ours) posted.record.clear();
    own.push_back(std::move(posted));
  });
  return own;
}

std::optional<KeptComment> Repository::kept_comment(int64_t number, const std::string& key) const {
  const std::vector<Posted> own = own_comments(number, key);
  return own.empty() ? std::nullopt : std::optional(KeptComment{key, own[0].commit, own[0].body, own[0].record});
}

bool Repository::is_outdated(const std::string& ours, const std::string& posted, const std::string& head) const {
  if (ours == posted || ours == head || !is_commit_id(ours) || !is_commit_id(posted)) return false;
  if (posted == head) return true;
  const auto comparison = api_.find(fmt::format("{}/compare/{}...{}?per_page=1", path_, posted, ours));
  return comparison.root()["status"].string() != "ahead";
}

bool Repository::keep_comment(int64_t number, const KeptComment& comment, const std::string& known_head) const {
  const std::string body = fmt::format("{}\n{}{}{}{} -->", comment.body, marker_start(comment.key), comment.commit,
                                       comment.record.empty() ? "" : " ", comment.record);
  const auto address = [&](const Posted& posted) { return fmt::format("{}/issues/comments/{}", path_, posted.id); };
  const auto head = [&] {
    const auto pull = pull_request(number);
    return pull ? pull->head : known_head;
  };
  std::vector<Posted> own = own_comments(number, comment.key);
  if (own.empty()) {
    api_.send("POST", fmt::format("{}/issues/{}/comments", path_, number), json_object({{"body", body}}));
    // Two runs can both find none. Each then sees the other's, and the first comment gets the newer report.
    own = own_comments(number, comment.key);
    if (own.size() <= 1) return true;
  }
  Posted newest{0, comment.commit, body};
  const auto differs = [&](const Posted& posted) { return posted.commit != comment.commit; };
  const std::string current = std::ranges::any_of(own, differs) ? head() : "";
  for (const Posted& posted : own) {
    if (is_outdated(newest.commit, posted.commit, current)) newest = posted;
  }
  try {
    if (own[0].body != trim(newest.body)) api_.send("PATCH", address(own[0]), json_object({{"body", newest.body}}));
    for (const Posted& extra : std::span(own).subspan(1)) api_.send("DELETE", address(extra), {});
  } catch (const Refused& refusal) {
    if (refusal.status() != 404) throw;
    throw Unavailable("the comment was deleted while it was being updated", 0);
  }
  return newest.id == 0;
}

}  // namespace whyslow::github
