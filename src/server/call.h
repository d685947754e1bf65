#pragma once

#include <mutex>

#include "report/json/json.h"
#include "server/dashboard.h"
#include "store/store.h"

namespace whyslow::server {

// Answered with 404.
class NotFound : public Error {
 public:
  NotFound(const std::string& cause, std::string remedy) : Error(ErrorCode::kBadInput, cause, std::move(remedy)) {}
};

// The analysis of every series, which several routes share until something new is stored.
struct OverviewCache {
  std::mutex mutex;
  std::map<std::string, std::pair<int64_t, std::shared_ptr<const results::History>>> by_project;  // With its edition.
};

// One request, with a connection of its own that sees one state of the database.
class Call {
 public:
  Call(const http::Incoming& request, const DashboardOptions& options, OverviewCache& cache);

  const http::Incoming& request() const { return request_; }
  store::Database& database() { return database_; }
  store::Store& store() { return store_; }
  const config::Config* config() const;
  bool has_queue() const { return options_.has_queue; }

  // Each of these reads a parameter, and throws if it is bad.
  int64_t number(std::string_view name, int64_t least, int64_t most, std::optional<int64_t> otherwise = {}) const;
  results::CommitRef commit(std::string_view name);
  results::Series series(std::string_view name);
  // Up to `until`, with as many commits as the named parameter says.
  store::Window window(std::string_view size_name, size_t usual_size);

  std::shared_ptr<const results::History> overview();

 private:
  std::string choose_project();

  const http::Incoming& request_;
  const DashboardOptions& options_;
  OverviewCache& cache_;
  store::Database database_;
  store::Transaction snapshot_;
  store::Store store_;
  std::optional<std::set<std::string>> line_;
};

// With the schema's number.
http::Reply json_reply(const report::Json& fields);
http::Reply page_reply(std::string html);

}  // namespace whyslow::server
