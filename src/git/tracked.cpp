#include "git/tracked.h"
#include <map>
#include <mutex>
#include <set>
#include "base/text.h"
#include "git/git.h"

namespace whyslow::git {

sys::Path work_tree_around(const sys::Path& path) {
  std::error_code ignored;
  for (sys::Path folder = path; folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::filesystem::exists(folder / ".git", ignored)) return folder;
  }
  return {};
}

bool is_listed(const sys::Path& file, Listing listing) {
  struct Files {
    std::optional<std::filesystem::file_time_type> of_index;
    std::set<std::string, std::less<>> paths;
  };
  static std::mutex mutex;
  static std::map<std::pair<sys::Path, Listing>, Files> known;

  const sys::Path root = work_tree_around(file);
  if (root.empty()) return false;
  std::error_code ignored;
  const auto written = std::filesystem::last_write_time(root / ".git/index", ignored);
  const std::scoped_lock lock(mutex);
  Files& files = known[{root, listing}];
  if (files.of_index != written) {
    // A build may have written this repository's configuration, and git runs what that names as its monitor.
    std::vector<std::string> arguments{"-c", "core.fsmonitor=false", "ls-files", "-z", "--cached"};
    if (listing == Listing::kNotIgnored) arguments.insert(arguments.end(), {"--others", "--exclude-standard"});
    const std::string output = Git(root).attempt(arguments).output;
    files = {written};
    for (const std::string_view path : split(output, '\0')) files.paths.emplace(path);
  }
  return files.paths.contains(file.lexically_relative(root).string());
}

}  // namespace whyslow::git
