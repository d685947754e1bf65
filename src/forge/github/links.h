#pragma once

#include <string>

namespace whyslow::github {

// The web addresses of one repository.
struct Links {
  std::string server_url;
  std::string repository;

  std::string home() const { return server_url + "/" + repository; }
  std::string clone() const { return home() + ".git"; }
  std::string commit(const std::string& id) const { return home() + "/commit/" + id; }
  std::string pull_request(int64_t number) const { return home() + "/pull/" + std::to_string(number); }
  std::string run(const std::string& id) const { return home() + "/actions/runs/" + id; }
};

// The reference by which git fetches a pull request's head.
inline std::string head_ref_of(int64_t pull) { return "refs/pull/" + std::to_string(pull) + "/head"; }

}  // namespace whyslow::github
