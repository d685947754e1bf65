#include "suite/builds.h"

#include "sys/parallel.h"

namespace whyslow::suite {

std::string_view Builds::where(Side side) const {
  return trees_[kBase] == nullptr ? "" : side == kBase ? "in the base" : "in the candidate";
}

SideFailures Builds::build_both(const BuildCommands& commands) {
  if (!started_ && !(commands[kBase].empty() && commands[kCandidate].empty()))
    started_ = std::chrono::system_clock::now();
  SideFailures failures;
  sys::for_both_sides(request_.jobs.value_or(sys::usable_processors()), [&](Side side) {
    if (trees_[side] == nullptr || !trees_[side]->builder || commands[side].empty()) return;
    request_.progress.status("building: " + commands[side]);
    try {
      trees_[side]->builder(commands[side]);
    } catch (const Error& error) {
      failures[side] = results::failure_of(error, where(side));
    }
  });
  return failures;
}

SideFailures Builds::prepare(const BuildCommands& commands) {
  if (!shared_) shared_ = build_both({trees_[kBase] == nullptr ? "" : trees_[kBase]->build, trees_[kCandidate]->build});
  const auto& [base, candidate] = *shared_;
  if (candidate) return *shared_;
  // A change that brings the first benchmarks may also bring what their build needs, so the candidate goes on.
  if (std::exchange(last_, commands) != commands)
    last_failures_ = build_both({base ? "" : commands[kBase], commands[kCandidate]});
  return {base ? base : last_failures_[kBase], last_failures_[kCandidate]};
}

}  // namespace whyslow::suite
