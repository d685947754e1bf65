#include "git/repository.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace whyslow::git {
namespace {

sys::Path top_of(const sys::Path& folder) {
  const sys::Captured result = Git(folder).attempt({"rev-parse", "--show-toplevel"});
  if (result.status.succeeded() && result.output.ends_with('\n'))
    return result.output.substr(0, result.output.size() - 1);
  throw input_error(
      fmt::format("{} is not in a git work tree", std::filesystem::absolute(folder).lexically_normal().string()),
      "Run this inside the repository. Without one, use `compare --exec` or `compare --dirs`.", result.error);
}

}  // namespace

Error missing_from_shallow_clone(const std::string& what) {
  return measurement_error(fmt::format("this shallow clone does not have {}", what),
                           "Fetch the history: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'\n"
                           "In GitHub Actions, give actions/checkout `fetch-depth: 0`.");
}

Repository::Repository(const sys::Path& folder) : root_(top_of(folder)), git_(root_) {}

bool Repository::is_shallow() const { return git_.ask({"rev-parse", "--is-shallow-repository"}) == "true"; }

std::optional<std::string> Repository::commit_of(const std::string& name) const {
  // Two steps, since a suffix would become part of a name such as ":/fix typo".
  const auto object = git_.ask({"rev-parse", "--verify", "--quiet", "--end-of-options", name});
  if (!object || object->starts_with('^')) return std::nullopt;
  return git_.ask({"rev-parse", "--verify", "--quiet", *object + "^{commit}"});
}

Revision Repository::working_tree() const { return {"working tree", commit_of("HEAD").value_or(""), true}; }

Revision Repository::resolve(const std::string& name) const {
  // CI checkouts often have a branch only as the remote's.
  for (const std::string& spelling : {name, "refs/remotes/origin/" + name}) {
    if (const auto commit = commit_of(spelling)) return {name, *commit};
  }
  if (is_shallow()) throw missing_from_shallow_clone("`" + name + "`");
  throw input_error(
      fmt::format("`{}` is not a commit in this repository", name),
      contains(name, "..") ? "Give the two revisions as two arguments." : "Check the spelling, or fetch it first.");
}

std::vector<std::string> Repository::default_branch_names(const std::string& configured) const {
  if (!configured.empty()) return {configured};

  std::vector<std::string> names{"main", "master", "trunk", "develop"};
  // A clone of a local repository takes whichever branch was checked out there as the remote's default.
  constexpr std::string_view kRemote = "refs/remotes/origin/";
  const auto remote = git_.ask({"symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"});
  if (remote && remote->starts_with(kRemote)) {
    const bool is_local = git_.ask({"config", "remote.origin.url"}).value_or("").starts_with('/') ||
                          git_.ask({"config", "remote.origin.url"}).value_or("").starts_with("file:");
    names.insert(is_local ? names.end() : names.begin(), remote->substr(kRemote.size()));
  }
  if (const auto initial = git_.ask({"config", "init.defaultBranch"})) names.push_back(*initial);
  return names;
}

Revision Repository::merge_base(const Revision& candidate, const std::string& branch) const {
  if (candidate.commit.empty())
    throw input_error("the repository has no commit to compare with", "Commit first, or use `whyslow run`.");
  for (const std::string& name : default_branch_names(branch)) {
    const auto local = commit_of(branch.empty() ? "refs/heads/" + name : name);
    const auto remote = commit_of("refs/remotes/origin/" + name);
    if (!local && !remote) continue;
    // With both, git gives the later fork point. On the branch itself, what is not yet pushed is the change.
    std::vector<std::string> arguments{"merge-base", candidate.commit};
    if (local && !(remote && git_.ask({"symbolic-ref", "--quiet", "HEAD"}) == "refs/heads/" + name))
      arguments.push_back(*local);
    if (remote) arguments.push_back(*remote);
    if (const auto base = git_.ask(arguments)) return {name, *base};
    if (is_shallow()) throw missing_from_shallow_clone("the merge base with " + name);
    throw input_error(fmt::format("{} has no history in common with {}", candidate.label, name),
                      "Name the base: whyslow compare BASE.");
  }
  if (is_shallow()) throw missing_from_shallow_clone("the default branch, which is the base");
  throw input_error(
      branch.empty() ? "cannot tell which branch is the default one" : fmt::format("there is no branch `{}`", branch),
      "Name the base (whyslow compare BASE), or set default_branch in whyslow.toml.");
}

std::vector<std::string> Repository::default_branch_tips(const std::string& configured) const {
  std::vector<std::string> tips;
  for (const std::string& name : default_branch_names(configured)) {
    for (const std::string& spelling :
         {configured.empty() ? "refs/heads/" + name : name, "refs/remotes/origin/" + name}) {
      if (const auto commit = commit_of(spelling)) tips.push_back(*commit);
    }
    if (!tips.empty()) break;
  }
  return tips;
}

sys::Path Repository::git_folder() const {
  return (root_ / git_.ask({"rev-parse", "--git-common-dir"}).value_or(".git")).lexically_normal();
}

std::optional<std::string> Repository::read_file(const std::string& commit, const sys::Path& path) const {
  sys::Captured result = git_.attempt({"cat-file", "blob", commit + ":" + path.string()});
  return result.status.succeeded() ? std::optional(std::move(result.output)) : std::nullopt;
}

}  // namespace whyslow::git
