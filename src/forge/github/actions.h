#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "forge/github/repository.h"

// What GitHub Actions tells a step, and what a step can tell it.
namespace whyslow::github {

inline constexpr size_t kStepSummarySize = size_t{1} << 20U;

// Strings are empty where the environment does not say.
struct ActionsRun {
  // The run that started a `workflow_run` one. Whatever it uploaded may be a stranger's.
  struct Trigger {
    std::string head;
    std::string head_owner;
    std::string head_branch;
    bool is_of_pull_request = true;
  };

  std::string token;
  std::string api_url;
  std::string server_url;
  std::string repository;
  std::string commit;  // On a pull request, GitHub's trial merge.
  std::string url;     // Of the run that measured.
  std::string summary_file;
  std::optional<PullRequest> pull_request;  // As it was when the run began.
  std::optional<Trigger> trigger;
  std::string added_label;  // If putting it on started this run.
  int64_t queued_pull = 0;  // In a merge queue, the pull request that is being tested.

  static ActionsRun from_environment();
  // The same, but for what only the event's file tells.
  static ActionsRun from_variables();
  // The repository, as the token may use it. Without either of them, this is an input error.
  Repository open_repository() const;
};

struct Annotation {
  bool is_error = true;
  std::string file;
  uint32_t line = 0;
  std::string title;
  std::string message;
};

// One line for standard output.
std::string workflow_command(const Annotation& annotation);

}  // namespace whyslow::github
