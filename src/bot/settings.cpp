#include "bot/settings.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/numbers.h"
#include "base/text.h"
#include "commands/publish/status.h"
#include "config/read_keys.h"
#include "config/section.h"
#include "forge/github/environment.h"
#include "forge/github/repository.h"

namespace whyslow::bot {
namespace {

namespace fs = std::filesystem;

void read_size(config::Section& section, std::string_view key, uint64_t& bytes) {
  section.scalar(key, [&](const std::string& text) {
    static const RE2 kSize(R"(([1-9]\d{0,5}) ?([MGT])(?:i?B)?)");
    std::string unit;
    if (!RE2::FullMatch(text, kSize, &bytes, &unit))
      throw input_error(fmt::format("`{}` is not a size", text), R"(Write one such as "512M" or "8G".)");
    bytes <<= 20 + 10 * std::string_view("MGT").find(unit);
  });
}

void read_count(config::Section& section, std::string_view key, uint64_t& count) {
  count = section.number(key).value_or(count);
  if (count == 0 || count > INT32_MAX) throw section.error(key, "this number is out of range", "Give 1 or more.");
}

void check_web_address(const std::string& url) {
  if (http::origin_of(url).empty())
    throw input_error(fmt::format("`{}` is not a web address", url), "Give one that starts with https://.");
}

// Otherwise a slip would show only when someone asks for a profile.
void check_measures(const std::string& list) {
  config::check_not_blank(list);
  for (const std::string_view name : split(list, ',')) config::parse_measure(trim(name));
}

RepositoryConfig with_defaults(const std::string& name, const Settings& settings) {
  if (!github::is_repository_name(name))
    throw input_error(fmt::format("`{}` is not a repository's name", name), "Write it as OWNER/NAME.");
  if (settings.find(name) != nullptr) throw input_error(name + " is named twice", "Name it once.");
  return {.name = name, .clone_url = settings.links(name).clone(), .accept_label = commands::kAcceptingLabel};
}

RepositoryConfig read_served(config::Section& section, const Settings& settings) {
  RepositoryConfig served;
  if (!section.text("name", [&](const std::string& name) { served = with_defaults(name, settings); }))
    throw section.error("name", "a repository needs a name", R"(Add name = "OWNER/NAME".)");
  served.clone_url = section.text("clone_url").value_or(served.clone_url);
  served.folder = section.text("folder").value_or(served.folder);
  served.setup = section.text("setup").value_or("");
  served.args = section.texts("args").value_or(served.args);
  served.unused_lfs = section.texts("unused_lfs").value_or(served.unused_lfs);
  served.profile_measures =
      join(section.texts("profile_measure", check_measures).value_or(std::vector{served.profile_measures}), ",");
  served.accept_label = section.text("accept_label").value_or(served.accept_label);
  section.text("network", [&](const std::string& text) {
    if (text != "none" && text != "branches" && text != "all")
      throw input_error(fmt::format("network cannot be `{}`", text), "Choose from: none, branches, all.");
    if (text != "none")
      served.network = text == "all" ? RepositoryConfig::Network::kAll : RepositoryConfig::Network::kBranches;
  });
  section.texts("read_only", [&](const std::string& path) {
    if (!path.starts_with('/') || !fs::exists(path))
      throw input_error(fmt::format("`{}` is not the absolute path of a file or folder", path),
                        "Correct it, or leave it out.");
    served.read_only.emplace_back(path);
  });
  served.env = config::read_environment(section);
  section.refuse_unknown_keys();
  return served;
}

void read_settings_file(Settings& settings) {
  const std::string text = config::read_toml(settings.file);
  const config::TomlFile file(text, settings.file.string());
  config::Section top(file, file.root());
  const auto beside_file = [&](const std::string& path) { return settings.file.parent_path() / path; };
  settings.account.api_url = top.text("api_url", check_web_address).value_or(settings.account.api_url);
  settings.server_url =
      github::without_final_slash(top.text("server_url", check_web_address).value_or(settings.server_url));
  settings.account.app_id = top.scalar("app_id").value_or("");
  if (const auto key = top.text("app_key")) settings.account.app_key = beside_file(*key);
  if (settings.account.app_id.empty() != settings.account.app_key.empty())
    throw top.error(top.has("app_id") ? "app_id" : "app_key", "an App needs both app_id and app_key", "Add the other.");
  settings.reading_seconds = config::read_seconds(top, "reading_time").value_or(settings.reading_seconds);
  settings.allows_unsandboxed = top.flag("allow_unsandboxed").value_or(false);
  if (auto jobs = top.table("jobs")) {
    settings.limits.seconds = config::read_seconds(*jobs, "timeout").value_or(settings.limits.seconds);
    read_size(*jobs, "memory", settings.limits.memory);
    read_size(*jobs, "disk", settings.limits.disk);
    read_count(*jobs, "processes", settings.limits.processes);
    read_count(*jobs, "keep", settings.kept_jobs);
    jobs->refuse_unknown_keys();
  }
  for (config::Section& section : top.tables("repository"))
    settings.repositories.push_back(read_served(section, settings));
  top.refuse_unknown_keys();
}

}  // namespace

const RepositoryConfig* Settings::find(std::string_view repository) const {
  const auto found = std::ranges::find_if(
      repositories, [&](const RepositoryConfig& served) { return equal_ignoring_case(served.name, repository); });
  return found == repositories.end() ? nullptr : &*found;
}

Settings load_settings(const sys::Path& database, const sys::Path& file, const std::vector<std::string>& repositories) {
  const sys::Path real = fs::weakly_canonical(fs::absolute(database));
  Settings settings{.database = real,
                    .file = file,
                    .work_folder = real.string() + "-work",
                    .account = {github::api_url(), github::token()},
                    .server_url = github::server_url(),
                    .webhook_secret = sys::environment_variable("WHYSLOW_WEBHOOK_SECRET")};
  if (!file.empty()) read_settings_file(settings);
  for (const std::string& name : repositories) settings.repositories.push_back(with_defaults(name, settings));
  if (settings.repositories.empty()) return settings;
  check_web_address(settings.account.api_url);
  if (settings.account.app_id.empty() && settings.account.token.empty()) {
    throw input_error("the bot has nothing to sign in to GitHub with",
                      "Set GITHUB_TOKEN, or put app_id and app_key in the file that --bot names.");
  }
  return settings;
}

}  // namespace whyslow::bot
