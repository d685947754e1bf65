#pragma once

#include <optional>
#include "forge/github/credentials.h"
#include "forge/github/repository.h"

namespace whyslow::github {

struct Account {
  std::string api_url;
  std::string token;
  std::string app_id;
  sys::Path app_key;
};

// A way in to GitHub: as an App if one is configured, and otherwise with the token.
class ForgeAuth {
 public:
  explicit ForgeAuth(Account account) : account_(std::move(account)) {
    if (!account_.app_id.empty()) app_.emplace(account_.api_url, account_.app_id, account_.app_key);
  }

  std::string token(const std::string& repository, Token which = Token::kCurrent) {
    return app_ ? app_->token(repository, which) : account_.token;
  }
  Repository repository(const std::string& name) {
    return {Api(account_.api_url, [this, name](Token which) { return token(name, which); }), name};
  }

 private:
  Account account_;
  std::optional<App> app_;
};

}  // namespace whyslow::github
