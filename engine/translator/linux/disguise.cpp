#include "translator/linux/disguise.h"

#include <fcntl.h>

#include "core/options.h"
#include "translator/linux/own_files.h"

namespace engine {
namespace {

// Above the kernel's highest pid, so that it never names another process.
constexpr int kParentAlias = 5'000'000;

}  // namespace

Path disguised_path(std::string_view path) {
  std::string_view below = path;
  const bool in_tree =
      options.tree != nullptr && take_prefix(below, options.tree) && (below.empty() || below[0] == '/');
  return in_tree ? Path(options.tree_alias, below) : Path(path);
}

bool is_tree_alias(std::string_view path) { return options.tree != nullptr && path == options.tree_alias; }

int64_t call_getcwd(const CallArguments& arguments) {
  std::array<char, Path::kLongest + 1> real;
  if (const int64_t error = system_call(SYS_getcwd, real.data(), real.size()); is_error(error)) return error;
  const Path shown = disguised_path(real.data());
  const size_t size = shown.view().size() + 1;
  if (size > arguments[1]) return -ERANGE;
  return copy_to_program(arguments[0], shown.c_str(), size) ? static_cast<int64_t>(size) : -EFAULT;
}

int64_t call_readlink(const CallArguments& arguments) {
  return call_readlinkat({as_word(AT_FDCWD), arguments[0], arguments[1], arguments[2]});
}

int64_t call_readlinkat(const CallArguments& arguments) {
  const auto capacity = static_cast<int>(arguments[3]);
  Path link;
  link.read_from_program(arguments[1]);
  if (is_tree_alias(link.view())) return -EINVAL;
  if (std::string_view rest = link.view(); !take_prefix(rest, "/proc/") || capacity <= 0)
    return system_call(SYS_readlinkat, arguments);
  Path target;
  if (own_file_named(link.view()) == OwnFile::kExecutable) link = link_to_program();
  if (const int64_t error = target.read_link(link.c_str()); is_error(error)) return error;
  const Path shown = disguised_path(target.view());
  const size_t size = std::min<size_t>(shown.view().size(), capacity);
  return copy_to_program(arguments[2], shown.c_str(), size) ? static_cast<int64_t>(size) : -EFAULT;
}

bool is_parent_alias(uint64_t pid) { return options.seeded && static_cast<int>(pid) == kParentAlias; }

// Every shell prints $PPID into a variable as it starts.
int64_t call_getppid(const CallArguments& /*arguments*/) {
  const int64_t parent = system_call(SYS_getppid);
  return options.seeded && parent == options.supervisor ? kParentAlias : parent;
}

}  // namespace engine
