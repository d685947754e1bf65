#pragma once

// What GitHub tells a webhook.

#include <string>
#include <variant>
#include "forge/github/repository.h"
#include "http/server.h"

namespace whyslow::github {

struct Ignored {
  std::string_view why;
};

struct Pushed {  // To the default branch.
  std::string branch;
  std::string commit;
};

struct PullChanged {
  PullRequest pull;
  std::string previous_head;     // If this event moved it.
  bool wants_measuring = false;  // Not so for a label, say.
};

// By a maintainer, and of the commit that is the head.
struct Approved {
  PullRequest pull;
};

// On a pull request, by a person.
struct Commented {
  int64_t pull = 0;
  int64_t comment = 0;
  int64_t said_at = 0;
  std::string author;
  bool is_trusted = false;
  std::string body;
};

struct Event {
  std::string repository;  // Empty only if it is ignored.
  std::variant<Ignored, Pushed, PullChanged, Approved, Commented> what;
};

// A body that lacks what that kind of event must have is an input error.
Event read_event(std::string_view name, std::string_view body);

struct Delivery {
  std::string id;  // Empty for a ping.
  Event event;
};

bool is_signed(const http::Incoming& request, std::string_view secret);
// A malformed one is an input error.
Delivery read_delivery(const http::Incoming& request);

}  // namespace whyslow::github
