#include "git/submodules.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/numbers.h"
#include "base/text.h"

namespace whyslow::git {
namespace {

namespace fs = std::filesystem;

bool has_commit(const Origin& origin, const std::string& commit) {
  return fs::exists(origin.git_dir / "HEAD") && origin.git().ask({"cat-file", "-e", commit + "^{commit}"});
}

std::optional<std::string> module_name(const Git& checkout, const std::string& path) {
  constexpr std::string_view kLead = "submodule.";
  const std::string entries =
      checkout.attempt({"config", "-z", "--file", ".gitmodules", "--get-regexp", R"(^submodule\..*\.path$)"}).output;
  for (const std::string_view entry : split(entries, '\0')) {
    const std::string ending = ".path\n" + path;
    if (entry.ends_with(ending))
      return std::string(entry.substr(kLead.size(), entry.size() - kLead.size() - ending.size()));
  }
  return std::nullopt;
}

// "../lib.git" is relative to where the parent came from.
std::string absolute_url(const Origin& parent, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) return std::string(url);
  std::string base = parent.git().ask({"config", "remote.origin.url"}).value_or(parent.work_tree);
  while (base.ends_with('/') || base.ends_with("/.")) base.pop_back();
  char separator = '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    const size_t last = base.find_last_of("/:");
    if (!url.starts_with("../") || last == std::string::npos) continue;
    separator = base[last];
    base.resize(last);
  }
  return base + separator + std::string(url);
}

// A CI's checkout keeps the token, and its rewriting of SSH addresses, in the submodule's own configuration. They are
// handed on as variables, so that they reach neither a file nor a command line.
sys::Environment access_settings(const sys::Path& work_tree) {
  if (!fs::exists(work_tree / ".git")) return {};
  const sys::Captured settings = Git(work_tree).attempt({"config", "-z", "--local", "--includes", "--get-regexp",
                                                         R"(^(url|http|credential|protocol)\.|^core\.sshcommand$)"});
  sys::Environment variables;
  size_t count = parse_number<size_t>(sys::environment_variable("GIT_CONFIG_COUNT")).value_or(0);
  for (const std::string_view setting : split(settings.output, '\0')) {
    const size_t end = setting.find('\n');
    if (end == std::string_view::npos) continue;
    variables[fmt::format("GIT_CONFIG_KEY_{}", count)] = setting.substr(0, end);
    variables[fmt::format("GIT_CONFIG_VALUE_{}", count)] = setting.substr(end + 1);
    variables["GIT_CONFIG_COUNT"] = std::to_string(++count);
  }
  return variables;
}

Origin fetch_mirror(const std::string& url, const Gitlink& link, const sys::Path& work_tree, const sys::Path& mirrors) {
  Origin mirror{mirrors / fmt::format("{:016x}", stable_hash(url)), work_tree};
  if (has_commit(mirror, link.commit)) return mirror;
  sys::make_folders(mirror.git_dir);
  const Git git(mirror.git_dir, {"--git-dir=."}, access_settings(work_tree));
  constexpr size_t kSha1Digits = 40;
  git.run({"init", "--quiet", "--bare",
           "--template=", link.commit.size() == kSha1Digits ? "--object-format=sha1" : "--object-format=sha256"});
  git.run({"config", "remote.origin.url", url});
  // Not every server hands out a commit by its id.
  sys::Captured fetched =
      git.attempt({"fetch", "--quiet", "origin", fmt::format("+{0}:refs/whyslow/{0}", link.commit)});
  if (!fetched.status.succeeded())
    fetched = git.attempt({"fetch", "--quiet", "--tags", "origin", "+refs/heads/*:refs/heads/*"});
  if (has_commit(mirror, link.commit)) return mirror;
  throw measurement_error(fmt::format("cannot get commit {} of the submodule {}", link.commit, link.path),
                          "Run `git submodule update --init --recursive`, and `git fetch` in the submodule.",
                          fetched.error);
}

}  // namespace

Origin origin_at(const sys::Path& work_tree) {
  const std::string git_dir = Git(work_tree).run({"rev-parse", "--absolute-git-dir"});
  return {git_dir.substr(0, git_dir.size() - 1), work_tree};
}

std::vector<Gitlink> gitlinks(const Git& git, const std::string& tree) {
  constexpr std::string_view kLead = "160000 commit ";
  std::vector<Gitlink> links;
  for (const std::string& entry : git.list({"ls-tree", "-r", "-d", "-z", tree})) {
    const size_t tab = entry.find('\t');
    if (entry.starts_with(kLead))
      links.push_back({entry.substr(tab + 1), entry.substr(kLead.size(), tab - kLead.size())});
  }
  return links;
}

std::optional<Origin> find_submodule(const Origin& parent, const sys::Path& checkout, const Gitlink& link,
                                     const sys::Path& mirrors) {
  const sys::Path work_tree = parent.work_tree / link.path;
  if (fs::exists(work_tree / ".git")) {
    if (Origin own = origin_at(work_tree); has_commit(own, link.commit)) return own;
  }
  const Git files(checkout);
  const auto name = module_name(files, link.path);
  if (!name) return std::nullopt;
  const auto setting = [&](std::string_view key) {
    const std::string full = fmt::format("submodule.{}.{}", *name, key);
    const auto configured = parent.git().ask({"config", full});
    return configured ? configured : files.ask({"config", "--file", ".gitmodules", full});
  };
  if (Origin kept{parent.git_dir / "modules" / *name, work_tree};
      !contains(*name, "..") && has_commit(kept, link.commit))
    return kept;
  const auto url = setting("url");
  if (!url || setting("update") == "none") return std::nullopt;
  return fetch_mirror(absolute_url(parent, *url), link, work_tree, mirrors);
}

}  // namespace whyslow::git
