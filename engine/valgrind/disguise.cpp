// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/disguise.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>

#include "core/options.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

// Above the kernel's highest pid, so that it never names another process.
constexpr Word kParentAlias = 5'000'000;
constexpr size_t kLongestPath = 4096;

void set_result(ThreadId thread, Word value) { set_register(thread, kResultRegister, value); }

// A path with the tree's root replaced by its alias; empty if it lies outside the tree.
class AliasedPath {
 public:
  AliasedPath(const char* path, size_t length) {
    const size_t root = VG_(strlen)(options.tree);
    if (length < root || VG_(memcmp)(path, options.tree, root) != 0 || (length > root && path[root] != '/')) return;
    const size_t alias = VG_(strlen)(options.tree_alias);
    if (alias + length - root >= text_.size()) return;
    VG_(memcpy)(text_.data(), options.tree_alias, alias);
    VG_(memcpy)(text_.data() + alias, path + root, length - root);
    size_ = alias + length - root;
  }

  size_t size() const { return size_; }

  bool copy_to(Addr buffer, size_t size) const {
    if (!program_can_write(buffer, size)) return false;
    VG_(memcpy)(pointer_at<void>(buffer), text_.data(), size);
    return true;
  }

 private:
  std::array<char, kLongestPath> text_{};
  size_t size_ = 0;
};

void disguise_getcwd(ThreadId thread, Addr buffer, size_t capacity) {
  std::array<char, kLongestPath> real{};
  const Word length = system_call(__NR_getcwd, address_of(real.data()), real.size());
  if (length <= 0) return;
  const AliasedPath path(real.data(), length - 1);
  if (path.size() == 0) return;
  if (path.size() >= capacity) {
    set_result(thread, -ERANGE);
  } else if (path.copy_to(buffer, path.size() + 1)) {
    set_result(thread, static_cast<Word>(path.size() + 1));
  }
}

// The alias is a symbolic link, but must pass for a folder, or realpath() would see through it.
bool is_alias(Addr path) { return VG_(strcmp)(pointer_at<const char>(path), options.tree_alias) == 0; }

// `arguments` are the path, the buffer and its size.
void disguise_readlink(ThreadId thread, const UWord* arguments, size_t length) {
  if (is_alias(arguments[0])) {
    set_result(thread, -EINVAL);
    return;
  }
  if (VG_(strncmp)(pointer_at<const char>(arguments[0]), "/proc/", 6) != 0 || length == arguments[2]) return;
  const AliasedPath path(pointer_at<const char>(arguments[1]), length);
  const size_t size = std::min(path.size(), arguments[2]);
  if (size == 0 || !path.copy_to(arguments[1], size)) return;
  // Callers that cleared the buffer first rely on a zero after the path.
  if (size < length) VG_(memset)(pointer_at<char>(arguments[1] + size), 0, length - size);
  set_result(thread, static_cast<Word>(size));
}

void disguise_tree(ThreadId thread, UInt number, const UWord* arguments, SysRes result) {
  if (number == __NR_getcwd) disguise_getcwd(thread, arguments[0], arguments[1]);
  if (sr_isError(result) != 0) return;
  constexpr UWord kFollow = ~UWord{AT_SYMLINK_NOFOLLOW};
  if (number == __NR_readlink) disguise_readlink(thread, arguments, sr_Res(result));
  if (number == __NR_readlinkat) disguise_readlink(thread, arguments + 1, sr_Res(result));
  if (number == __NR_lstat && is_alias(arguments[0])) system_call(__NR_stat, arguments[0], arguments[1]);
  if (number == __NR_newfstatat && arguments[1] != 0 && is_alias(arguments[1])) {
    system_call(number, arguments[0], arguments[1], arguments[2], arguments[3] & kFollow);
  }
  if (number == __NR_statx && arguments[1] != 0 && is_alias(arguments[1])) {
    system_call(number, arguments[0], arguments[1], arguments[2] & kFollow, arguments[3], arguments[4]);
  }
}

}  // namespace

void disguise_syscall_result(ThreadId thread, UInt number, const UWord* arguments, SysRes result) {
  if (options.tree != nullptr) disguise_tree(thread, number, arguments, result);
  if (!options.seeded) return;
  // Every shell prints $PPID into a variable as it starts.
  if (number == __NR_getppid && static_cast<Word>(sr_Res(result)) == options.supervisor) {
    set_result(thread, kParentAlias);
  }
  // Asking whether the parent is alive still works.
  if (number == __NR_kill && static_cast<int>(arguments[0]) == kParentAlias) set_result(thread, 0);
}

}  // namespace engine
