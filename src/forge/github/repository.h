#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "forge/github/api.h"

namespace whyslow::github {

bool is_repository_name(std::string_view text);  // "owner/name"

struct PullRequest {
  int64_t number = 0;
  bool is_open = true;
  std::string head;             // A commit.
  std::string head_repository;  // Empty if the fork was deleted.
  std::string base_branch;
  int64_t updated_at = 0;  // By GitHub's clock, in seconds,
  int64_t pushed_at = 0;   // as is the last push to any branch of the head's repository.
  std::vector<std::string> labels;

  static PullRequest from(JsonValue value);
  bool has_label(std::string_view label) const;
};

struct Status {
  std::string context;
  std::string state;  // pending, success, failure or error.
  std::string description;
  std::string url;
};

// A comment that is edited in place. `key` tells it from others of whyslow's on the same pull request.
struct KeptComment {
  // What its hidden last line takes, at most.
  static constexpr size_t kMarkerSize = 256;

  std::string key;
  std::string commit;  // That it speaks of. Empty for a reply, which is never outdated.
  std::string body;
  std::string record;  // Hidden in it, for a later run. One line, whose size adds to the marker's.
};

// The last time that a label was put on a pull request.
struct Labelling {
  int64_t id = 0;  // A later one is higher. 0 if GitHub does not tell.
  bool is_by_writer = true;
};

// What whyslow does to one repository. Each of these may be repeated after a failure, and then adds nothing twice.
class Repository {
 public:
  Repository(Api api, const std::string& name);

  std::optional<PullRequest> pull_request(int64_t number) const;
  // The same, but GitHub's refusal is thrown.
  PullRequest require_pull_request(int64_t number) const;
  // The open ones from this branch of a fork or of the repository itself.
  std::vector<PullRequest> pull_requests_from(const std::string& owner, const std::string& branch) const;
  bool is_merge_of(const std::string& commit, const std::string& head) const;
  // Whether that user may push. The `author_association` of an event does not tell.
  bool can_write(const std::string& login) const;
  Labelling labelling(int64_t number, std::string_view label) const;

  // For reading what has no method here. `path` continues the repository's own.
  JsonDocument find(const std::string& path) const { return api_.find(path_ + path); }
  void for_each(const std::string& path, const std::function<void(JsonValue)>& visit) const {
    api_.for_each(path_ + path, visit);
  }

  void set_status(const std::string& commit, const Status& status) const;
  // False if it was left alone because it already reports a newer commit. `known_head` stands in for the pull
  // request's if GitHub does not tell.
  bool keep_comment(int64_t number, const KeptComment& comment, const std::string& known_head = {}) const;
  // The one that keep_comment() left. Its record is empty unless its author is known to be us.
  std::optional<KeptComment> kept_comment(int64_t number, const std::string& key) const;

 private:
  struct Posted {
    int64_t id;
    std::string commit;
    std::string body;
    std::string record;
  };
  std::string own_login() const;
  std::vector<Posted> own_comments(int64_t number, const std::string& key) const;
  bool is_outdated(const std::string& ours, const std::string& posted, const std::string& head) const;

  Api api_;
  std::string path_;
};

}  // namespace whyslow::github
