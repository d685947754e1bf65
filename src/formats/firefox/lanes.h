#pragma once

#include <string>
#include <vector>

#include "formats/firefox/stack_pruning.h"
#include "profile/profile.h"

// Turns a profile into the rows of samples that the Firefox Profiler shows.
namespace whyslow::formats::firefox {

struct Row {
  int64_t time = 0;  // In nanoseconds.
  int64_t weight = 0;
  profile::StackId stack;  // Unset for the cost that is in no sample.
  profile::LocationId location;
};

struct EventColumn {
  profile::EventId event;
  std::vector<int64_t> costs;  // One a row.
};

// What the viewer calls a thread.
struct Lane {
  std::string name;
  std::string process_name;
  int64_t pid = 0;
  int64_t tid = 0;
  std::vector<Row> rows;  // In order of time.
  std::vector<EventColumn> columns;
};

struct Lanes {
  std::vector<Lane> lanes;
  PrunedStacks pruning;
  profile::EventId weight;
  // Otherwise the rows are in the order of the call tree, as wide as their weights, and make a flame graph.
  bool timed = false;
  bool joined_samples = false;
  bool estimated_lines = false;  // The lines of some function were shared out among its stacks.
};

struct LaneRequest {
  profile::EventId event;
  bool only_that_event = false;
  size_t most_samples = 0;
  size_t most_stacks = 0;
};

// The lanes of a profile without a timeline have no times yet.
Lanes lanes_of(const profile::Profile& profile, const LaneRequest& request);

}  // namespace whyslow::formats::firefox
