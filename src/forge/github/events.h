#pragma once

// What GitHub tells a webhook.

#include <string>
#include <variant>
#include "forge/github/merge_queue.h"
#include "forge/github/repository.h"
#include "http/server.h"

namespace whyslow::github {

struct Ignored {
  std::string_view why;
};

struct Pushed {  // To the default branch.
  std::string branch;
  std::string commit;
  std::string before;  // Empty if it is not known.
};

// A merge queue waits for the status of this commit.
struct Enqueued {
  QueueEntry entry;
  std::string commit;
};

// It no longer does, and the commit was not merged.
struct Dequeued {
  int64_t pull = 0;
  std::string commit;
};

struct PullChanged {
  PullRequest pull;
  std::string previous_head;     // If this event moved it.
  bool wants_measuring = false;  // Not so for a label, say.
  std::string added_label;
};

// By anyone, and of the commit that is the head.
struct Approved {
  PullRequest pull;
  int64_t review = 0;
  std::string author;
};

// On a pull request, by a person.
struct Commented {
  int64_t pull = 0;
  int64_t comment = 0;
  int64_t said_at = 0;
  std::string author;
  bool is_stranger = true;  // Only a hint: a maintainer whose membership is private looks like one.
  std::string body;
};

using Happening = std::variant<Ignored, Pushed, Enqueued, Dequeued, PullChanged, Approved, Commented>;

// These two read what an event and the API give alike.
Happening read_review_of(PullRequest pull, JsonValue review);
Happening read_comment_on(int64_t pull, JsonValue comment);

struct Event {
  std::string repository;  // Empty only if it is ignored.
  Happening what;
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
