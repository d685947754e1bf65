#include "checkout/tree_snapshot.h"
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include "base/error.h"
#include "runtimes/library_code.h"
#include "sys/disk_space.h"
#include "sys/interrupt.h"

namespace whyslow::checkout {
namespace {

namespace fs = std::filesystem;

// Of one tree's files at one time. The largest are left out: they are build products and inputs, which are only read.
constexpr off_t kMostCopiedBytes = off_t{512} << 20;
constexpr int64_t kNanosecondsInSecond = 1'000'000'000;

bool copy_bytes(const sys::Fd& from, off_t start, off_t size, const sys::Fd& to) {
  for (const off_t end = start + size; start < end;) {
    if (::sendfile(to.get(), from.get(), &start, end - start) <= 0) return false;
  }
  return true;
}

}  // namespace

TreeSnapshot::Stamp TreeSnapshot::stamp_of(const sys::Path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return {};

  const bool is_file = S_ISREG(status.st_mode);
  return {status.st_mode, is_file ? status.st_size : 0,
          (status.st_mtim.tv_sec * kNanosecondsInSecond) + status.st_mtim.tv_nsec, is_file ? status.st_ino : 0};
}

std::map<sys::Path, TreeSnapshot::Stamp> TreeSnapshot::scan() const {
  std::map<sys::Path, Stamp> stamps;
  for (std::vector<sys::Path> pending{root_}; !pending.empty();) {
    const sys::Path path = std::move(pending.back());
    pending.pop_back();
    const Stamp& stamp = stamps[path] = stamp_of(path);
    if (!S_ISDIR(stamp.mode)) continue;
    // Another run may be changing it, which the stamps will show.
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      // Even `git status` writes there.
      if (entry->path().filename() != ".git") pending.push_back(entry->path());
    }
  }
  return stamps;
}

void TreeSnapshot::keep_copy(const sys::Path& path, Entry& entry) {
  sys::throw_if_interrupted();
  if (!copies_) {
    const sys::Path name = root_.string() + ".copies";
    copies_ = sys::Fd(::open(name.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
    ::unlink(name.c_str());
  }
  const sys::Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  ::lseek(copies_.get(), copied_, SEEK_SET);
  if (!file || !copy_bytes(file, 0, entry.stamp.size, copies_)) return sys::require_free_space(root_);
  entry.copy = std::exchange(copied_, copied_ + entry.stamp.size);
}

void TreeSnapshot::take() {
  std::map<sys::Path, Entry> entries;
  std::multimap<off_t, sys::Path> files;
  for (const auto& [path, stamp] : scan()) {
    const auto known = entries_.find(path);
    Entry& entry = entries[path] =
        known != entries_.end() && known->second.stamp == stamp ? known->second : Entry{stamp};
    if (S_ISLNK(stamp.mode)) entry.target = fs::read_symlink(path);
    if (S_ISREG(stamp.mode)) files.emplace(stamp.size, path);
  }
  off_t bytes = 0;
  for (const auto& [size, path] : files) {
    bytes += size;
    if (bytes <= kMostCopiedBytes && !entries[path].copy) keep_copy(path, entries[path]);
  }
  entries_ = std::move(entries);
}

bool TreeSnapshot::has_changed() const {
  return !std::ranges::equal(scan(), entries_, [](const auto& now, const auto& then) {
    return now.first == then.first && now.second == then.second.stamp;
  });
}

bool TreeSnapshot::adopt_code_caches() {
  bool found = false;
  for (const auto& [path, stamp] : scan()) {
    if (!runtimes::is_code_cache(path.native()) || entries_.contains(path) || !entries_.contains(path.parent_path()))
      continue;
    Entry& entry = entries_[path] = {stamp};
    if (S_ISREG(stamp.mode)) keep_copy(path, entry);
    found = true;
  }
  return found;
}

void TreeSnapshot::put_back(const sys::Path& path, const Entry& entry) const {
  if (S_ISDIR(entry.stamp.mode)) return sys::make_folders(path);
  if (S_ISLNK(entry.stamp.mode)) return fs::create_symlink(entry.target, path);
  if (S_ISFIFO(entry.stamp.mode)) ::mkfifo(path.c_str(), entry.stamp.mode);
  if (!S_ISREG(entry.stamp.mode)) return;
  if (!entry.copy) {
    throw measurement_error(
        fmt::format("a benchmark changed {}, which is too large to be put back for the runs after it",
                    path.lexically_relative(root_).string()),
        "Have `setup` copy it, and let the command work on the copy.");
  }
  const sys::Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file && copy_bytes(copies_, *entry.copy, entry.stamp.size, file)) return;
  throw fs::filesystem_error("cannot restore", path, std::error_code(errno, std::generic_category()));
}

void TreeSnapshot::restore() {
  for (const auto& [path, stamp] : scan()) {
    const auto known = entries_.find(path);
    if (known != entries_.end() && known->second.stamp == stamp) continue;
    if (known != entries_.end() && S_ISDIR(stamp.mode) && S_ISDIR(known->second.stamp.mode)) {
      ::chmod(path.c_str(), S_IRWXU);
    } else {
      sys::remove_tree(path);
    }
  }
  for (const auto& [path, entry] : entries_) {
    if (stamp_of(path).mode == 0) put_back(path, entry);
  }
  // Last, since filling a folder moves its time. Build tools and caches go by these times.
  for (auto& [path, entry] : entries_) {
    if (stamp_of(path) == entry.stamp) continue;
    const timespec modified{entry.stamp.modified / kNanosecondsInSecond, entry.stamp.modified % kNanosecondsInSecond};
    if (!S_ISLNK(entry.stamp.mode)) ::chmod(path.c_str(), entry.stamp.mode & ALLPERMS);
    ::utimensat(AT_FDCWD, path.c_str(), std::array{modified, modified}.data(), AT_SYMLINK_NOFOLLOW);
    entry.stamp = stamp_of(path);
  }
}

}  // namespace whyslow::checkout
