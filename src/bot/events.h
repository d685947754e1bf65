#pragma once

#include <string>
#include <variant>

#include "bot/commands.h"
#include "bot/settings.h"
#include "forge/github/repository.h"

// What a webhook's body means to the bot.
namespace whyslow::bot {

struct Ignored {
  std::string_view why;
};

struct Pushed {  // To the default branch.
  std::string branch;
  std::string commit;
};

// A pull request as GitHub had it at one moment.
struct PullState {
  github::PullRequest pull;
  bool is_fork = true;
  bool is_labelled = false;
  int64_t updated_at = 0;     // By GitHub's clock, in seconds.
  std::string previous_head;  // If this event moved it.

  static PullState from(const github::Value& value, const RepositoryConfig& served);
};

struct PullChanged {
  PullState state;
  bool wants_measuring = false;  // Not so for a label, say.
};

// By a maintainer, and of the commit that is the head.
struct Approved {
  PullState state;
};

struct Commanded {
  int64_t pull = 0;
  int64_t comment = 0;
  int64_t said_at = 0;
  std::string author;
  bool is_trusted = false;
  Command command;
};

struct Event {
  const RepositoryConfig* served = nullptr;  // Null only if it is ignored.
  std::variant<Ignored, Pushed, PullChanged, Approved, Commanded> what;
};

// `name` is X-GitHub-Event. A body that lacks what that kind of event must have is an input error.
Event read_event(std::string_view name, std::string_view body, const Settings& settings);

}  // namespace whyslow::bot
