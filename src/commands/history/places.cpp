#include "commands/history/places.h"

#include "git/log.h"
#include "git/repository.h"

namespace whyslow::commands {
namespace {

// How many commits come before the oldest that the clone has.
int64_t commits_cut_off(store::Store& store, const std::vector<std::string>& line, const std::string& lost_parent) {
  if (lost_parent.empty()) return 0;
  if (const auto parent = store.find_commit(lost_parent)) return parent->place;
  for (size_t i = 0; i < line.size(); ++i) {
    if (const auto known = store.find_commit(line[i])) return known->place - static_cast<int64_t>(i) - 1;
  }
  throw git::missing_from_shallow_clone("the commits that give this one its place in the history");
}

std::vector<results::Commit> last_commits(store::Store& store, const git::Git& git, const std::string& tip,
                                          size_t count) {
  const std::vector<std::string> line = git::first_parents(git, tip);
  const std::string lost_parent = git::recorded_parent(git, line.at(0));
  int64_t place = commits_cut_off(store, line, lost_parent) + static_cast<int64_t>(line.size() - count);
  std::vector<results::Commit> commits;
  for (git::LogEntry& entry : git::describe(git, {line.end() - static_cast<ptrdiff_t>(count), line.end()})) {
    commits.push_back({std::move(entry.hash), entry.parent.empty() ? lost_parent : entry.parent, ++place, false,
                       entry.time, std::move(entry.subject), std::move(entry.author)});
  }
  return commits;
}

}  // namespace

std::vector<results::Commit> placed_commits(store::Store& store, const git::Git& git, const std::string& tip,
                                            const std::string& excluded) {
  return last_commits(store, git, tip, git::first_parents(git, tip, excluded).size());
}

results::Commit placed_commit(store::Store& store, const git::Git& git, const std::string& hash) {
  return last_commits(store, git, hash, 1).at(0);
}

}  // namespace whyslow::commands
