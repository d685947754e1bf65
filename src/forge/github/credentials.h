#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "forge/github/api.h"
#include "sys/files.h"

struct evp_pkey_st;

// Proving who we are to GitHub, and checking that a webhook is from it.
namespace whyslow::github {

// `header` is X-Hub-Signature-256. The time taken does not tell how much of it was right.
bool is_signed(std::string_view body, std::string_view header, std::string_view secret);

// A GitHub App. Safe to use from several threads.
class App {
 public:
  // A key that cannot be read is an input error.
  App(std::string api_url, std::string id, const sys::Path& key_file);

  // For that repository alone. It is renewed well before it expires.
  std::string token(const std::string& repository, Token which);

 private:
  struct Lease {
    std::string token;
    std::chrono::system_clock::time_point renew_at;
  };
  std::string web_token() const;

  std::string api_url_;
  std::string id_;
  std::shared_ptr<evp_pkey_st> key_;
  std::mutex mutex_;
  std::map<std::string, Lease> leases_;
};

// The header with which git sends a token over HTTP.
std::string git_authorization(const std::string& token);

}  // namespace whyslow::github
