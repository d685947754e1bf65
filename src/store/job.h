#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include "base/enum_names.h"

namespace whyslow::store {

// Only a comparison of the whole suite decides the pull request's status and has its one comment.
BOOST_DEFINE_ENUM_CLASS(JobKind, kTrack, kCompare, kFiltered, kProfile)
// A job goes through these in order, but for a new attempt. The last three are ends.
BOOST_DEFINE_ENUM_CLASS(JobState, kWaiting, kQueued, kRunning, kDone, kFailed, kCancelled)

// The database holds these names.
inline std::string_view name_of(JobKind kind) { return enum_name(kind); }
inline std::string_view name_of(JobState state) { return enum_name(state); }

struct Job {
  int64_t id = 0;
  std::string repository;
  JobKind kind = JobKind::kCompare;
  int64_t pull = 0;
  std::string head;
  std::string branch;
  bool is_fork = false;
  std::string filter;
  int64_t comment = 0;
  JobState state = JobState::kQueued;
  int64_t attempts = 0;
  int64_t created_at = 0;
  int64_t started_at = 0;
  int64_t ended_at = 0;
  std::string detail;
  std::string page;  // The path of its results on the dashboard.

  bool has_ended() const { return state >= JobState::kDone; }
};

// What the bot last heard of a pull request.
struct KnownPull {
  std::string head;
  std::string previous_head;
  int64_t head_since = 0;
  int64_t updated_at = 0;
  bool is_labelled = false;
  std::string accepted_head;
  std::string accepted_by;
  bool is_open = true;
};

// What the forge is told.
struct JobReport {
  std::string state;
  std::string description;
  std::string comment;  // Empty for none.
};

struct Outcome {
  JobState state = JobState::kDone;
  JobReport report;
  std::optional<JobReport> if_accepted;
  std::string page;
};

}  // namespace whyslow::store
