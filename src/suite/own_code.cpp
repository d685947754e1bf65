#include "suite/own_code.h"
#include <fmt/core.h>
#include <sys/stat.h>
#include <set>
#include "base/text.h"
#include "sys/command.h"

namespace whyslow::suite {
namespace {

namespace fs = std::filesystem;

const checkout::WorkDir* checkout_of(const Builds& builds, Side side) {
  const checkout::BuiltRevision* tree = builds.tree(side);
  return tree != nullptr && tree->work_dir.guard != nullptr ? &tree->work_dir : nullptr;
}

// Its real path, if it is a file in neither checkout.
std::optional<sys::Path> file_outside(const Builds& builds, const sys::Path& path) {
  std::error_code error;
  sys::Path real = fs::canonical(path, error);
  if (error || !fs::is_regular_file(real, error)) return std::nullopt;
  for (const Side side : kBothSides) {
    const checkout::WorkDir* own = checkout_of(builds, side);
    if (own != nullptr && sys::path_below(own->root, real)) return std::nullopt;
  }
  return real;
}

// A file of the work tree stands in for a revision's own, unless each revision has just the same. One that neither
// has, such as a tool that git ignores, is no part of what is compared.
bool stands_in_for_own(const Builds& builds, const sys::Path& file) {
  const auto relative = sys::path_below(checkout_of(builds, kCandidate)->work_tree, file);
  if (!relative || std::ranges::count(*relative, ".git") != 0) return false;
  BySide<sys::Path> own;
  for (const Side side : kBothSides) {
    const checkout::WorkDir* tree = checkout_of(builds, side);
    own[side] = tree == nullptr ? file : tree->root / *relative;
    if (!fs::is_regular_file(own[side])) return false;
  }
  return !sys::have_same_bytes(own[kBase], own[kCandidate]);
}

results::Failure runs_work_trees_file(const sys::Path& file, const Builds& builds) {
  const checkout::WorkDir& own = *checkout_of(builds, kCandidate);
  return {fmt::format("{} is your working tree's file, so every revision would use the same one", file.string()),
          fmt::format("Name it by a relative path, such as ./{}, which leads to each revision's own.",
                      (own.root / file.lexically_relative(own.work_tree)).lexically_relative(own.project).string())};
}

results::Failure built_outside(const sys::Path& file) {
  return {fmt::format("the build writes {} outside the checkout, so both sides would run the same file", file.string()),
          "Have the build write or install into its own folder, and name the file by a relative path."};
}

bool was_written_since(const sys::Path& file, std::chrono::system_clock::time_point time) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 &&
         std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec) >
             time.time_since_epoch();
}

}  // namespace

std::optional<results::Failure> check_named_files(const config::Benchmark& benchmark, const Builds& builds) {
  const checkout::WorkDir* own = checkout_of(builds, kCandidate);
  if (own == nullptr) return std::nullopt;
  for (const config::Role& role : benchmark.roles) {
    if (!role.is_measured()) continue;
    const sys::Path cwd = own->folder(role.cwd);
    // A word may be a whole script, or a flag with its value.
    std::vector<std::string> words = sys::command_words(role.run);
    const std::string pieces = replace_all(replace_all(replace_all(role.run, "=", " "), "'", ""), "\"", "");
    for (const std::string_view piece : split(pieces, ' ')) words.emplace_back(piece);
    for (const std::string& word : words) {
      const auto file = file_outside(builds, cwd / word);
      if (file && stands_in_for_own(builds, *file)) return runs_work_trees_file(*file, builds);
    }
    const auto found = sys::find_program(sys::command_words(role.run).at(0), cwd);
    const auto program = found ? file_outside(builds, cwd / *found) : std::nullopt;
    if (!program) continue;
    if (stands_in_for_own(builds, *program)) return runs_work_trees_file(*program, builds);
    // One that the checkout only links to, as a virtual environment does, is a tool that the build has fetched.
    const bool is_linked = sys::path_below(own->root, (cwd / *found).lexically_normal()).has_value();
    if (!is_linked && builds.tree(kBase) != nullptr && builds.started() &&
        was_written_since(*program, *builds.started()))
      return built_outside(*program);
  }
  return std::nullopt;
}

std::optional<results::Failure> check_files_read(const std::set<std::string>& files, const Builds& builds) {
  if (checkout_of(builds, kCandidate) == nullptr) return std::nullopt;
  for (const std::string& path : files) {
    const auto file = file_outside(builds, path);
    if (file && stands_in_for_own(builds, *file)) return runs_work_trees_file(*file, builds);
  }
  return std::nullopt;
}

std::optional<results::Failure> check_code_that_ran(const profile::Profile& profile, Side side, const Builds& builds) {
  if (checkout_of(builds, side) == nullptr) return std::nullopt;
  const checkout::WorkDir* others = checkout_of(builds, other(side));
  std::set<profile::ObjectId> of_other_side;
  for (const profile::Function& function : profile.functions) {
    if (others != nullptr && profile.text(function.file).starts_with(others->root.string() + "/"))
      of_other_side.insert(function.object);
  }
  for (const profile::ObjectId object : profile.objects.ids()) {
    const auto file = file_outside(builds, profile.text(profile.objects[object].path));
    if (file && stands_in_for_own(builds, *file)) return runs_work_trees_file(*file, builds);
    if (file && of_other_side.contains(object)) return built_outside(*file);
  }
  return std::nullopt;
}

}  // namespace whyslow::suite
