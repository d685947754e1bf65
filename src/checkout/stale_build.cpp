#include "checkout/stale_build.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace whyslow::checkout {
namespace {

using Endings = std::initializer_list<std::string_view>;

bool ends_with_any(std::string_view path, Endings endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

bool is_header(std::string_view path) {
  return ends_with_any(path, {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".def"});
}

std::vector<sys::Path> files_below(const sys::Path& root) {
  std::vector<sys::Path> files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(root, error), end; !error && at != end; at.increment(error)) {
    if (at->path().filename() == ".git") at.disable_recursion_pending();
    if (std::error_code ignored; at->is_regular_file(ignored)) files.push_back(at->path());
  }
  return files;
}

// A project's folders often have a Makefile each, and only some of them ask the compiler for dependencies.
bool every_object_has_dependencies(const std::vector<sys::Path>& files) {
  std::set<sys::Path> described;
  for (const sys::Path& file : files) {
    if (!ends_with_any(file.native(), {".d", ".Po", ".Plo"})) continue;
    described.insert({file.stem(), file.stem().stem()});  // The second is for main.o.d.
  }
  return !described.empty() && std::ranges::all_of(files, [&](const sys::Path& file) {
    return file.extension() != ".o" || described.contains(file.stem());
  });
}

// Any file can be included, as one C file is by another.
bool includes_any(const std::vector<sys::Path>& files, const std::vector<std::string>& changed) {
  static const RE2 kInclude(R"((?m)^\s*(?:#\s*(?:include|embed)|\.inc(?:lude|bin))\s*["<](?:[^">\n]*/)?([^">/\n]+))",
                            RE2::Latin1);
  std::set<std::string, std::less<>> names;
  for (const std::string& path : changed) names.emplace(base_name(path));
  for (const sys::Path& file : files) {
    if (!is_header(file.native()) && !ends_with_any(file.native(), {".c", ".cc", ".cpp", ".cxx", ".S", ".s"})) continue;
    const std::string text = sys::read_file_if_present(file).value_or("");
    re2::StringPiece rest(text);
    for (std::string name; RE2::FindAndConsume(&rest, kInclude, &name);) {
      if (names.contains(name)) return true;
    }
  }
  return false;
}

}  // namespace

bool build_may_miss(const git::CheckedOut& checkout, const std::vector<std::string>& builds, const sys::Path& root) {
  if (!checkout.changes_known) return true;
  if (checkout.changed.empty()) return false;
  const auto changed = [&](Endings endings) {
    return std::ranges::any_of(checkout.changed, [&](const std::string& path) { return ends_with_any(path, endings); });
  };
  // CMake keeps an option's old default in its cache.
  if (changed({"CMakeLists.txt", ".cmake", "CMakePresets.json", "meson_options.txt", "meson.options"})) return true;
  const std::string commands = join(builds, " ");
  for (const char* thorough : {"cmake", "cargo", "meson", "ninja", "bazel"}) {
    if (contains(commands, thorough)) return false;
  }
  // A hand-written Makefile hardly ever rebuilds for its own flags, and often knows nothing of what a source includes.
  if (changed({"Makefile", "makefile", ".mk", "Makefile.inc", ".make", ".mak"})) return true;
  const std::vector<sys::Path> files = files_below(root);
  if (every_object_has_dependencies(files)) return false;
  return std::ranges::any_of(checkout.changed, is_header) || includes_any(files, checkout.changed);
}

}  // namespace whyslow::checkout
