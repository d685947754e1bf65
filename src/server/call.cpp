#include "server/call.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/commit_id.h"
#include "base/numbers.h"
#include "commands/history/overview.h"

namespace whyslow::server {

Call::Call(const http::Incoming& request, const DashboardOptions& options, OverviewCache& cache)
    : request_(request),
      options_(options),
      cache_(cache),
      database_(options.database, store::Database::Open::kExisting),
      snapshot_(database_, store::Transaction::Kind::kRead),
      store_(database_, choose_project()),
      line_(commands::stand_in_for_mainline(store_)) {
  constexpr std::chrono::seconds kLongest(20);
  database_.set_deadline(std::chrono::steady_clock::now() + kLongest);
}

std::string Call::choose_project() {
  const std::vector<std::string> projects = store::projects_in(database_);
  const bool is_named = request_.query.contains("project");
  std::string wanted = is_named ? request_.parameter("project") : options_.project;
  if (projects.empty() || std::ranges::find(projects, wanted) != projects.end()) return wanted;
  if (is_named) throw NotFound(fmt::format("there is no project `{}`", wanted), "See api/projects.");
  return projects[0];
}

const config::Config* Call::config() const {
  return options_.config && store_.project() == options_.project ? &*options_.config : nullptr;
}

int64_t Call::number(std::string_view name, int64_t least, int64_t most, std::optional<int64_t> otherwise) const {
  const std::string text = request_.parameter(name);
  const auto value = text.empty() ? otherwise : parse_number<int64_t>(text);
  if (value && *value >= least && *value <= most) return *value;
  throw input_error(fmt::format("`{}` cannot be `{}`", name, text),
                    most == INT64_MAX ? fmt::format("Give a whole number from {} up.", least)
                                      : fmt::format("Give a whole number from {} to {}.", least, most));
}

results::CommitRef Call::commit(std::string_view name) {
  const std::string prefix = request_.parameter(name);
  if (!starts_commit_id(prefix))
    throw input_error(fmt::format("`{}` cannot be `{}`", name, prefix), "Give a commit's hash, or its first digits.");
  if (results::CommitRef found = store_.find_commit(prefix)) return found;
  throw NotFound(fmt::format("no tracked commit starts with {}", prefix), "Run: whyslow track " + prefix);
}

results::Series Call::series(std::string_view name) {
  const int64_t id = number(name, 0, INT64_MAX);
  if (auto found = store_.find_series(id)) return *std::move(found);
  throw NotFound(fmt::format("there is no series {}", id), "See api/series.");
}

store::Window Call::window(std::string_view size_name, size_t usual_size) {
  constexpr int64_t kLargest = 5000;
  return {.most = static_cast<size_t>(number(size_name, 1, kLargest, usual_size)),
          .until = number("until", 0, INT64_MAX, INT64_MAX),
          .line = line_ ? &*line_ : nullptr};
}

std::shared_ptr<const results::History> Call::overview() {
  const int64_t edition = store::data_version_of(database_);
  const std::scoped_lock lock(cache_.mutex);
  auto& [cached_edition, history] = cache_.by_project[store_.project()];
  if (!history || cached_edition != edition) {
    history = std::make_shared<const results::History>(
        commands::history_of(store_, store_.series(), {.line = line_ ? &*line_ : nullptr}));
    cached_edition = edition;
  }
  return history;
}

http::Reply json_reply(const report::Json& fields) {
  report::Json json{{"schema", report::kSchema}};
  json.update(fields);
  return {.body = report::dump_compactly(json) + "\n"};
}

// A page brings the rest of its policy itself.
http::Reply page_reply(std::string html) {
  return {.type = "text/html; charset=utf-8",
          .body = std::move(html),
          .headers = {{"Content-Security-Policy", "frame-ancestors 'none'"}}};
}

}  // namespace whyslow::server
