#include "checkout/missing_files.h"
#include <fmt/core.h>
#include <re2/re2.h>

namespace whyslow::checkout {

std::optional<std::string> remedy_for_missing_file(const WorkDir& work_dir, const std::string& cwd,
                                                   const Error& error) {
  if (work_dir.work_tree.empty()) return std::nullopt;
  const std::string text = fmt::format("{}\n{}", error.what(), error.detail());
  static const RE2 kWord(R"(([^\s:'"`=,;<>|()]+))");
  re2::StringPiece rest(text);
  for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) {
    const sys::Path path = (work_dir.folder(cwd) / word).lexically_normal();
    const auto relative = sys::path_below(work_dir.root, path);
    std::error_code ignored;
    if (!relative || std::filesystem::exists(path, ignored)) continue;
    const auto theirs = std::filesystem::status(work_dir.work_tree / *relative, ignored);
    // A program is the build's to make.
    const bool is_program = is_regular_file(theirs) &&
                            (theirs.permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms::none;
    if (!exists(theirs) || is_program) continue;
    return fmt::format(
        "{0} is in your working tree, but not in this revision's checkout. Have the build make it, or give it to both "
        "sides with inputs = [\"{0}\"] in whyslow.toml.",
        path.lexically_relative(work_dir.project).string());
  }
  return std::nullopt;
}

}  // namespace whyslow::checkout
