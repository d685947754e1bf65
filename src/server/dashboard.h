#pragma once

#include <optional>

#include "config/config.h"
#include "http/server.h"
#include "server/access.h"
#include "sys/files.h"

namespace whyslow::server {

struct DashboardOptions {
  sys::Path database;
  std::string project;                   // For requests that name none, if the database has it.
  std::optional<config::Config> config;  // That project's: its limits and rename rules.
  Access access;
  bool has_queue = false;  // The page then links to it.
};

// The page and the API of docs/api.md. They only read, and only from the database.
std::vector<http::Route> dashboard_routes(const DashboardOptions& options);

// The path of a stored comparison's report.
std::string comparison_page(int64_t id);

}  // namespace whyslow::server
