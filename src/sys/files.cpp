#include "sys/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <fstream>
#include <mutex>
#include <set>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace whyslow::sys {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const Path& path) {
  const bool full = errno == ENOSPC || errno == EDQUOT;
  return input_error(fmt::format("cannot write {}: {}", path.string(), last_error()),
                     full ? "Free some disk space." : "Name a file in a folder that exists and that you may write to.");
}

Error out_of_descriptors() {
  return measurement_error("cannot open a descriptor: " + last_error(), "Raise `ulimit -n`, or lower --jobs.");
}

bool is_special(const Path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path.string().starts_with("/dev/std") || path.string().starts_with("/dev/fd/");
}

// Replacing a link would leave the file that it points to stale.
Path final_target(const Path& path) {
  std::error_code error;
  Path target = fs::weakly_canonical(path, error);
  return error ? path : target;
}

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// Whichever flag, link or path leads there, a report must never take the place of a history.
void refuse_to_replace_database(const Path& path) {
  constexpr std::string_view kMagic = "SQLite format 3";
  std::string database = final_target(path);
  for (const std::string_view ending : {"-wal", "-shm", "-journal"}) {
    if (database.ends_with(ending)) database.resize(database.size() - ending.size());
  }
  std::string head(kMagic.size(), '\0');
  const Fd file(::open(database.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || ::pread(file.get(), head.data(), head.size(), 0) <= 0 || head != kMagic) return;
  throw input_error(fmt::format("{} belongs to a database, which writing there would destroy", path.string()),
                    "Choose another file for the output.");
}

// The sticky bit marks a temporary folder whose maker holds a lock on it for as long as it lives.
constexpr mode_t kLockedFolder = S_IFDIR | S_ISVTX | S_IRWXU;
constexpr std::string_view kFolderPattern = "whyslow-XXXXXX";

// Not by flock, which is left to those who use the folder.
Fd lock_folder(const Path& path) {
  Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const struct flock lock{.l_type = F_RDLCK};
  return ::fcntl(folder.get(), F_OFD_SETLK, &lock) == 0 ? std::move(folder) : Fd();
}

bool is_unlocked(const Path& path) {
  const Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct flock lock{.l_type = F_WRLCK};
  return ::fcntl(folder.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

// What runs left that were killed. Once in each place.
void remove_abandoned_folders(const Path& parent) {
  static std::mutex mutex;
  static std::set<Path> swept;
  const std::scoped_lock lock(mutex);
  if (!swept.insert(parent).second) return;
  std::error_code error;
  for (fs::directory_iterator entry(parent, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    struct stat status{};
    if (name.size() != kFolderPattern.size() || !name.starts_with("whyslow-") ||
        ::lstat(entry->path().c_str(), &status) != 0 || (status.st_mode & ~S_ISGID) != kLockedFolder ||
        status.st_uid != ::geteuid())
      continue;
    if (is_unlocked(entry->path())) remove_tree(entry->path());
  }
}

}  // namespace

std::string last_error() { return std::generic_category().message(errno); }

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

Fd open_for_reading(const Path& path) {
  Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) {
    throw input_error(fmt::format("cannot read {}: {}", path.string(), last_error()),
                      "Check the path and its permissions.");
  }
  return fd;
}

Fd open_for_writing(const Path& path) {
  Fd fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666));
  if (!fd) throw cannot_write(path);
  return fd;
}

Fd anonymous_file() {
  Fd fd(::memfd_create("whyslow", MFD_CLOEXEC));
  if (!fd) throw out_of_descriptors();
  return fd;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw out_of_descriptors();
  return {Fd(ends[0]), Fd(ends[1])};
}

std::string read_all(int fd, std::string_view name) {
  std::string bytes;
  struct stat status{};
  if (::fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) bytes.reserve(status.st_size);
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t size = ::read(fd, buffer.data(), buffer.size());
    if (size == 0) return bytes;
    if (size > 0) {
      bytes.append(buffer.data(), size);
    } else if (errno != EINTR) {
      throw input_error(fmt::format("cannot read {}: {}", name, last_error()), "Name a regular file.");
    }
  }
}

std::string read_from_start(int fd) {
  ::lseek(fd, 0, SEEK_SET);
  return read_all(fd, "a temporary file");
}

std::string read_file(const Path& path) { return read_all(open_for_reading(path).get(), path.string()); }

std::optional<std::string> read_file_if_present(const Path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored) || ::access(path.c_str(), R_OK) != 0) return std::nullopt;
  return read_file(path);
}

std::string tail_of_file(const Path& path, size_t lines) {
  constexpr off_t kMostBytes = 8192;
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) return {};
  if (::lseek(fd.get(), -kMostBytes, SEEK_END) < 0) ::lseek(fd.get(), 0, SEEK_SET);
  const std::string text = read_all(fd.get(), path.string());
  const auto all = split_lines(text);
  return join(std::vector<std::string>(all.end() - std::min(lines, all.size()), all.end()), "\n");
}

bool have_same_bytes(const Path& a, const Path& b) {
  if (fs::file_size(a) != fs::file_size(b)) return false;
  std::ifstream first(a, std::ios::binary);
  std::ifstream second(b, std::ios::binary);
  std::string ours(1 << 16, 0);
  std::string theirs = ours;
  while (first && ours == theirs) {
    first.read(ours.data(), static_cast<std::streamsize>(ours.size()));
    second.read(theirs.data(), static_cast<std::streamsize>(theirs.size()));
  }
  return ours == theirs;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno == EAGAIN) {
      // Whoever shares a pipe with us may have made it non-blocking.
      pollfd room{fd, POLLOUT, 0};
      ::poll(&room, 1, -1);
      continue;
    }
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

void write_file(const Path& path, std::string_view bytes) {
  if (is_special(path)) {
    const Fd fd(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    // A reader that has seen enough, such as `head`, is no failure.
    if (!fd || (!write_all(fd.get(), bytes) && errno != EPIPE)) throw cannot_write(path);
    return;
  }
  refuse_to_replace_database(path);
  static std::atomic<unsigned> serial;
  const Path target = final_target(path);
  const Path partial = folder_of(target) / fmt::format(".whyslow-{}-{}.partial", ::getpid(), serial++);
  const Fd fd(::open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (!fd || !write_all(fd.get(), bytes) || ::fdatasync(fd.get()) != 0 ||
      ::rename(partial.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    ::unlink(partial.c_str());
    errno = cause;
    throw cannot_write(path);
  }
}

void check_writable(const Path& path) {
  if (is_special(path)) return;
  refuse_to_replace_database(path);
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    errno = EISDIR;
    throw cannot_write(path);
  }
  if (::access((folder_of(final_target(path)) / ".").c_str(), W_OK) != 0) throw cannot_write(path);
}

void make_folders(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) {
    throw input_error(fmt::format("cannot create the folder {}: {}", path.string(), error.message()),
                      "Choose a place that you may write to.");
  }
}

void remove_tree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->symlink_status(error).type() == fs::file_type::directory) {
      fs::permissions(entry->path(), fs::perms::owner_all, fs::perm_options::add, error);
    }
  }
  fs::remove_all(path, error);
}

Path temporary_root() {
  std::error_code error;
  Path root = fs::temp_directory_path(error);
  if (!error) return root;
  throw measurement_error("cannot use the folder for temporary files: " + error.message(),
                          "Set TMPDIR to a folder that you may write to.");
}

TemporaryFolder::TemporaryFolder(const Path& parent) {
  remove_abandoned_folders(parent);
  std::string name = parent / kFolderPattern;
  if (::mkdtemp(name.data()) == nullptr) {
    throw measurement_error(fmt::format("cannot create a folder in {}: {}", parent.string(), last_error()),
                            "Check that it is writable and that the disk is not full.");
  }
  path_ = name;
  lock_ = lock_folder(path_);
  if (lock_) ::fchmod(lock_.get(), kLockedFolder & ALLPERMS);
}

Fd try_lock(const Path& path) {
  Fd fd(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!fd) throw cannot_write(path);
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return fd;
  if (errno == EWOULDBLOCK) return {};
  throw measurement_error(fmt::format("cannot lock {}: {}", path.string(), last_error()),
                          "Use a file system that has locks.");
}

std::optional<Path> path_below(const Path& folder, const Path& path) {
  const Path relative = path.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." ? std::nullopt : std::optional(relative);
}

Path own_executable() { return fs::read_symlink("/proc/self/exe"); }

std::optional<Path> find_helper(std::string_view name) {
  const Path folder = own_executable().parent_path();
  for (const Path& prefix : {folder, folder.parent_path()}) {
    if (Path helper = prefix / "libexec/whyslow" / name; ::access(helper.c_str(), X_OK) == 0) return helper;
  }
  return std::nullopt;
}

}  // namespace whyslow::sys
