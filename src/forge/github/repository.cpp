#include "forge/github/repository.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/commit_id.h"
#include "base/encodings.h"
#include "base/text.h"

namespace whyslow::github {
namespace {

std::string url_encoded(std::string_view text) { return percent_encoded(text, "-._~"); }

std::string marker_start(const std::string& key) { return fmt::format("<!-- whyslow {} ", url_encoded(key)); }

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

// Anyone can copy the marker, so the author counts too. An Actions or App token has no user, and posts as a bot.
std::vector<Repository::Posted> Repository::own_comments(int64_t number, const std::string& key) const {
  const std::string start = marker_start(key);
  std::optional<std::string> own_login;
  std::vector<Posted> own;
  api_.for_each(fmt::format("{}/issues/{}/comments", path_, number), [&](JsonValue comment) {
    const std::string body(trim(comment["body"].text()));
    const std::string_view last_line = std::string_view(body).substr(body.rfind('\n') + 1);
    if (!last_line.starts_with(start)) return;
    const std::string login = comment["user"]["login"].string();
    if (comment["user"]["type"].string() != "Bot" && !login.ends_with("[bot]")) {
      if (!own_login) own_login = api_.find("/user").root()["login"].string();
      if (login != *own_login) return;
    }
    const std::string_view rest = last_line.substr(start.size());
    own.push_back({number_in(comment["id"]), std::string(rest.substr(0, rest.find(' '))), body});
  });
  return own;
}

bool Repository::is_outdated(const std::string& ours, const std::string& posted, const std::string& head) const {
  if (ours == posted || ours == head || !is_commit_id(ours) || !is_commit_id(posted)) return false;
  if (posted == head) return true;
  const auto comparison = api_.find(fmt::format("{}/compare/{}...{}?per_page=1", path_, posted, ours));
  return comparison.root()["status"].string() != "ahead";
}

bool Repository::keep_comment(int64_t number, const KeptComment& comment, const std::string& known_head) const {
  const std::string body = fmt::format("{}\n{}{} -->", comment.body, marker_start(comment.key), comment.commit);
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
