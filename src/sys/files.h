#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace whyslow::sys {

using Path = std::filesystem::path;

// The text of errno.
std::string last_error();

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

// Every descriptor made here is closed on exec.
Fd open_for_reading(const Path& path);
Fd open_for_writing(const Path& path);  // Creates or empties it. Writes append, so processes can share it.
Fd anonymous_file();                    // In memory.
struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();

std::string read_all(int fd, std::string_view name);
// What has been written to `fd` from its start, whatever its position.
std::string read_from_start(int fd);
std::string read_file(const Path& path);
std::optional<std::string> read_file_if_present(const Path& path);
// The last few lines, for quoting in an error. Empty if the file cannot be read.
std::string tail_of_file(const Path& path, size_t lines = 20);

bool have_same_bytes(const Path& a, const Path& b);

// False on failure, with errno set.
bool write_all(int fd, std::string_view bytes);
// The file appears whole or not at all. Devices and pipes are written in place. A database is never replaced.
void write_file(const Path& path, std::string_view bytes);
// Throws what write_file would, before any work is spent on the contents.
void check_writable(const Path& path);
void make_folders(const Path& path);
// Also removes what a build made read-only. Never throws.
void remove_tree(const Path& path);

// $TMPDIR, or /tmp.
Path temporary_root();

// A new private folder, removed with its contents. If we are killed, the next run that makes one there removes it.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const Path& parent = temporary_root());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { remove_tree(path_); }

  const Path& path() const { return path_; }

 private:
  Path path_;
  Fd lock_;
};

// An exclusive lock that lasts as long as the descriptor, so a crash releases it. Unset if it is taken.
Fd try_lock(const Path& path);

// The way from a folder to what is in it, or to itself, by their names alone. Unset for any other path.
std::optional<Path> path_below(const Path& folder, const Path& path);

Path own_executable();
// One of our programs in libexec/whyslow, of the build tree or the installation.
std::optional<Path> find_helper(std::string_view name);

}  // namespace whyslow::sys
