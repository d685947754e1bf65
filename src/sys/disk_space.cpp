#include "sys/disk_space.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>

#include <cerrno>

#include "base/error.h"
#include "base/text.h"

namespace whyslow::sys {

void require_free_space(const Path& folder) {
  constexpr off_t kLeastBytes = off_t{1} << 20;
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0) return;
  const bool has_inodes = disk.f_files == 0 || disk.f_favail > 0;
  if (has_inodes && disk.f_bavail * disk.f_frsize >= kLeastBytes) return;
  // Only trying tells: root has a reserve, and read-only and virtual file systems show no space either.
  const Fd trial(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
  if ((trial && ::fallocate(trial.get(), 0, 0, kLeastBytes) == 0) || (errno != ENOSPC && errno != EDQUOT)) return;
  throw Error(ErrorCode::kDiskFull, fmt::format("the disk of {} is full: {}", folder.string(), last_error()),
              "Free some disk space. Checkouts are kept in WHYSLOW_CACHE_DIR, logs and samples in TMPDIR, "
              "and a measured program's own temporary files in /tmp.");
}

ErrorCode code_of_failure(std::string_view log, ErrorCode otherwise) {
  const auto tells = [&](int number) { return contains(log, std::generic_category().message(number)); };
  return tells(ENOSPC) || tells(EDQUOT) ? ErrorCode::kDiskFull : otherwise;
}

}  // namespace whyslow::sys
