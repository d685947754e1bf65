#pragma once

#include <cstdint>
#include <vector>

#include "profile/profile.h"
#include "runtimes/library_code.h"

namespace whyslow::analysis {

using FunctionCosts = IdVector<profile::FunctionId, int64_t>;

// Who answers for the cost of a stack. That is its last function, except for allocations and probes:
// then it is the first frame, inlined or not, outside the allocator and the standard library.
struct Blame {
  profile::StackId stack;
  profile::FunctionId function;
  profile::LocationId location;  // Of the call, where a caller is blamed.
};

struct LineCost {
  profile::FunctionId owner;     // The function whose self cost holds this.
  profile::LocationId location;  // Unset for what has no line.
  int64_t cost = 0;
};

struct Call {
  profile::FunctionId caller;
  profile::FunctionId callee;
  int64_t calls = 0;
  int64_t inclusive = 0;
};

// One event of a profile, summed by function.
class Costs {
 public:
  Costs(const profile::Profile& profile, profile::EventId event);

  const profile::Profile& profile() const { return profile_; }
  profile::EventId event() const { return event_; }
  const runtimes::LibraryCode& library() const { return library_; }
  int64_t total() const { return profile_.totals[event_]; }
  bool blames_callers() const { return !blames_.empty(); }
  Blame blame(profile::StackId stack) const;

  const FunctionCosts& self() const { return self_; }
  // Empty where the profile does not count calls.
  const FunctionCosts& calls() const { return calls_; }

  // A function that is on a stack several times counts once.
  FunctionCosts inclusive() const;
  // For each function these add up to its self cost.
  std::vector<LineCost> lines() const;
  // Without direct recursion.
  std::vector<Call> call_graph() const;

 private:
  void blame_callers();
  FunctionCosts inclusive_by_edges() const;
  IdVector<profile::StackId, int64_t> subtree_costs() const;

  const profile::Profile& profile_;
  profile::EventId event_;
  runtimes::LibraryCode library_;
  IdVector<profile::StackId, Blame> blames_;
  FunctionCosts self_;
  FunctionCosts calls_;
};

}  // namespace whyslow::analysis
