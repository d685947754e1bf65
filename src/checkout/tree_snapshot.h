#pragma once

#include <sys/stat.h>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "sys/files.h"

namespace whyslow::checkout {

// A folder's files as they were at one moment, and the means to put them back. Links are never followed.
class TreeSnapshot {
 public:
  explicit TreeSnapshot(sys::Path root) : root_(std::move(root)) {}

  // From now on, the files as they are. Only those that changed since the last time are copied.
  void take();
  // Also after a file was made and removed again, which moves its folder's time.
  bool has_changed() const;
  // What a runtime has compiled on first use belongs to the build, so it is taken in. Tells whether there was any.
  bool adopt_code_caches();
  void restore();

 private:
  struct Stamp {
    mode_t mode = 0;
    off_t size = 0;
    int64_t modified = 0;  // In nanoseconds.
    ino_t inode = 0;

    bool operator==(const Stamp&) const = default;
  };
  struct Entry {
    Stamp stamp;
    std::optional<off_t> copy;  // Where `copies_` holds its bytes.
    sys::Path target;           // Of a link.
  };

  static Stamp stamp_of(const sys::Path& path);
  // Folders come before what they hold.
  std::map<sys::Path, Stamp> scan() const;
  void keep_copy(const sys::Path& path, Entry& entry);
  void put_back(const sys::Path& path, const Entry& entry) const;

  sys::Path root_;
  std::map<sys::Path, Entry> entries_;
  sys::Fd copies_;  // One file without a name, so that nothing is left of it however we end.
  off_t copied_ = 0;
};

}  // namespace whyslow::checkout
