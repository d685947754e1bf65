#include "checkout/workspace.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"
#include "sys/command.h"
#include "sys/interrupt.h"

namespace whyslow::checkout {
namespace {

bool can_use(const sys::Path& folder) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  return ::access(folder.c_str(), W_OK | X_OK) == 0;
}

sys::Path choose_cache_folder() {
  if (const std::string chosen = sys::environment_variable("WHYSLOW_CACHE_DIR"); !chosen.empty()) {
    sys::make_folders(chosen);
    return chosen;
  }
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "whyslow"), std::pair("HOME", ".cache/whyslow")}) {
    const sys::Path root = sys::environment_variable(variable);
    if (root.is_absolute() && can_use(root / below)) return root / below;
  }
  sys::Path folder = sys::temporary_root() / fmt::format("whyslow-cache-{}", ::geteuid());
  ::mkdir(folder.c_str(), 0700);
  // Programs are run from it, so nobody else may have made it.
  struct stat status{};
  if (::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid()) return folder;
  throw measurement_error("there is no folder to keep checkouts in",
                          "Set WHYSLOW_CACHE_DIR to one that you may write to.");
}

}  // namespace

sys::Path cache_folder() { return std::filesystem::canonical(choose_cache_folder()); }

Workspace::Workspace(const sys::Path& project, const Progress& progress)
    : path_(cache_folder() / fmt::format("{:016x}", stable_hash(project.string()))) {
  sys::make_folders(path_);
  for (bool told = false; !(lock_ = sys::try_lock(path_ / "lock")); sys::sleep_for(sys::Seconds(0.1))) {
    if (!std::exchange(told, true)) progress.note("Waiting for another whyslow run in this project to end.");
  }
  // The signature is that of the Cache Directory Tagging standard, which backups honour.
  sys::write_file(
      path_ / "CACHEDIR.TAG",
      fmt::format("Signature: 8a477f597d28d172789f06886806bc55\n# whyslow's checkouts of {}\n", project.string()));
}

}  // namespace whyslow::checkout
