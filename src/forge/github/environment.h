#pragma once

#include <array>
#include <string>

#include "base/text.h"
#include "sys/command.h"

// The variables that say where GitHub is, in Actions and for the bot.
namespace whyslow::github {

inline std::string variable_or(const char* name, const char* otherwise = "") {
  const std::string value(trim(sys::environment_variable(name)));
  return value.empty() ? otherwise : value;
}

// Paths are added to these addresses with a slash.
inline std::string without_final_slash(const std::string& url) { return url.substr(0, url.find_last_not_of('/') + 1); }

// Whoever reads one of these can act as the job.
inline constexpr std::array kTokenVariables{"GITHUB_TOKEN",          "GH_TOKEN",
                                            "GH_ENTERPRISE_TOKEN",   "GITHUB_ENTERPRISE_TOKEN",
                                            "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"};

inline std::string token() { return variable_or("GITHUB_TOKEN"); }
// That the pull request being built is for. Empty elsewhere.
inline std::string target_branch() { return variable_or("GITHUB_BASE_REF"); }

inline std::string api_url() { return variable_or("GITHUB_API_URL", "https://api.github.com"); }
inline std::string server_url() { return without_final_slash(variable_or("GITHUB_SERVER_URL", "https://github.com")); }

}  // namespace whyslow::github
