#include "bot/fetch.h"

#include <fmt/core.h>

#include "base/text.h"
#include "git/git.h"

namespace whyslow::bot {
namespace {

namespace fs = std::filesystem;

// Only one server uses a mirror, so these are from a fetch that was killed.
void clear_leftovers(const sys::Path& mirror) {
  std::vector<sys::Path> leftovers;
  for (const auto& entry : fs::recursive_directory_iterator(mirror)) {
    const sys::Path& path = entry.path();
    const bool is_object = path.parent_path().parent_path() == mirror / "objects";
    if (path.extension() == ".lock" || (is_object && path.filename().string().starts_with("tmp_")))
      leftovers.push_back(path);
  }
  for (const sys::Path& path : leftovers) fs::remove(path);
}

void make_repository(const sys::Path& folder, bool bare, const std::vector<sys::Path>& lenders) {
  sys::make_folders(folder);
  git::Git(folder).run({"init", "--quiet", "--template=", bare ? "--bare" : "--no-bare", "."});
  std::string alternates;
  for (const sys::Path& lender : lenders) alternates += (lender / "objects").string() + "\n";
  if (!lenders.empty()) sys::write_file(folder / (bare ? "." : ".git") / "objects/info/alternates", alternates);
}

// The token is in git's environment alone: not in its arguments, which anyone can list, nor in any file.
sys::Environment credentials_for(const RepositoryConfig& served, github::ForgeAuth& access) {
  if (http::origin_of(served.clone_url).empty()) return {};
  try {
    return {{"GIT_CONFIG_COUNT", "1"},
            {"GIT_CONFIG_KEY_0", "http." + served.clone_url + ".extraHeader"},
            {"GIT_CONFIG_VALUE_0", github::git_authorization(access.token(served.name))}};
  } catch (const Error& error) {
    throw Unreachable(error.what());
  }
}

sys::Captured fetch_into(const sys::Path& folder, const RepositoryConfig& served, const sys::Environment& credentials,
                         const std::string& refspec) {
  const git::Git git(
      folder,
      {"--git-dir=.", "-c", "gc.autoDetach=false", "-c", "gc.pruneExpire=1.day.ago", "-c", "http.lowSpeedLimit=1000",
       "-c", "http.lowSpeedTime=120", "-c", "credential.helper=", "-c", "core.fsync=all"},
      credentials);
  return git.attempt({"fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules", "--end-of-options",
                      served.clone_url, refspec});
}

}  // namespace

Fetched fetch_for(const Job& job, const RepositoryConfig& served, const Settings& settings, github::ForgeAuth& access,
                  const sys::Path& folder) {
  Fetched fetched{.mirror = settings.work_folder / "mirrors" / (served.name + ".git"),
                  .sources = folder / "sources.git"};
  sys::make_folders(fetched.mirror);
  clear_leftovers(fetched.mirror);
  make_repository(fetched.mirror, true, {});
  const sys::Environment credentials = credentials_for(served, access);
  if (const sys::Captured update = fetch_into(fetched.mirror, served, credentials, "+refs/heads/*:refs/heads/*");
      !update.status.succeeded())
    throw Unreachable(update.error);

  // A fork's objects stay out of the mirror, which later jobs see.
  make_repository(fetched.sources, true, {fetched.mirror});
  const git::Git sources(fetched.sources, {"--git-dir=."});
  const auto has_head = [&] { return sources.ask({"cat-file", "-t", job.head}) == "commit"; };
  std::string complaint;
  for (const std::string& name : {job.head, github::head_ref_of(job.pull)}) {
    if (job.pull != 0 && !has_head()) complaint = fetch_into(fetched.sources, served, credentials, name).error;
  }
  if (!has_head())
    throw measurement_error("the commit cannot be fetched",
                            "It may have been replaced. Push again, or ask for a new run.", complaint);

  // Unlike rev-parse, this takes a name for a name and nothing else.
  fetched.tip = git::Git(fetched.mirror, {"--git-dir=."})
                    .ask({"show-ref", "--verify", "--hash", "refs/heads/" + job.branch})
                    .value_or("");
  if (fetched.tip.empty()) throw measurement_error("the target branch is gone", "Give the pull request another base.");
  fetched.base = sources.ask({"merge-base", fetched.tip, job.head}).value_or("");
  if (job.pull == 0 && fetched.base != job.head)
    throw measurement_error("the commit is no longer on its branch",
                            "Nothing needs doing: the push that replaced it is tracked.");
  if (fetched.base.empty())
    throw measurement_error("the pull request has no history in common with its target", "Rebase it on that branch.");

  make_repository(folder / "repo", false, {fetched.sources});
  // Submodules with relative addresses need one. It is the public one, whatever clone_url holds.
  git::Git(folder / "repo").run({"config", "remote.origin.url", settings.links(served.name).clone()});
  return fetched;
}

}  // namespace whyslow::bot
