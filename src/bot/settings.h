#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "forge/github/auth.h"
#include "forge/github/links.h"
#include "sys/command.h"

namespace whyslow::bot {

struct Limits {
  double seconds = 3600;
  uint64_t memory = uint64_t{8} << 30U;
  uint64_t disk = uint64_t{20} << 30U;
  uint64_t processes = 2048;
};

// A repository that the bot serves. Nothing here comes from the repository itself.
struct RepositoryConfig {
  enum class Network { kNone, kBranches, kAll };

  std::string name;  // "owner/name"
  std::string clone_url;
  std::string folder = ".";  // Of whyslow.toml.
  std::string setup;         // A shell command, run in the sandbox first.
  std::vector<std::string> args;
  std::string profile_measures = "instructions,allocations";
  std::string accept_label;
  Network network = Network::kNone;
  std::vector<sys::Path> read_only;
  sys::Environment env;
  std::vector<std::string> unused_lfs;  // Patterns of the files in Git LFS that no build or benchmark reads.
};

struct Settings {
  sys::Path database;
  sys::Path file;  // That these were read from, if any.
  sys::Path work_folder;
  std::string public_url;
  github::Account account;
  std::string server_url;
  std::string webhook_secret;

  bool allows_unsandboxed = false;  // For the repository's own branches, where the sandbox does not work.
  Limits limits;
  uint64_t kept_jobs = 1000;
  // A fork's commit that is younger than this when a command is given may not be what the maintainer saw.
  double reading_seconds = 60;
  std::vector<RepositoryConfig> repositories;

  github::Links links(const std::string& repository) const { return {server_url, repository}; }
  // Null unless it is served. GitHub ignores case in these names.
  const RepositoryConfig* find(std::string_view repository) const;
};

// From the environment, the file if one is named, and the names of more repositories to serve with the defaults.
Settings load_settings(const sys::Path& database, const sys::Path& file, const std::vector<std::string>& repositories);

}  // namespace whyslow::bot
