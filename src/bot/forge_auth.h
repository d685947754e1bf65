#pragma once

#include <optional>

#include "bot/settings.h"
#include "forge/github/credentials.h"
#include "forge/github/repository.h"

namespace whyslow::bot {

// The bot's way in to GitHub: as an App if one is configured, and otherwise with the token.
class ForgeAuth {
 public:
  explicit ForgeAuth(const Settings& settings) : settings_(settings) {
    if (!settings.app_id.empty()) app_.emplace(settings.api_url, settings.app_id, settings.app_key);
  }

  std::string token(const std::string& repository, bool renew = false) {
    return app_ ? app_->token(repository, renew) : settings_.token;
  }

  github::Repository repository(const std::string& name) {
    return {github::Api(settings_.api_url, [this, name](bool renew) { return token(name, renew); }), name};
  }

 private:
  const Settings& settings_;
  std::optional<github::App> app_;
};

}  // namespace whyslow::bot
