// Tells a count that changed from one that only varies.
//
// Under one seed a count repeats exactly, so running again proves nothing. But a change that draws random bytes in
// another order, or moves an address that seeds a hash, gets another count that is just as steady. So both sides are
// run under further seeds and environments, the same ones on each, and each function is judged by its own series:
//
// - One that never varies on either side is steady, and its change is real, however small.
// - One that varies is still a cause if it changed the same way in every pair of runs, by more than the pairs differ.
// - The rest is noise, and stays out of the verdict, unless all of it together passes that same test.
//
// Judging functions and not the total is what lets a steady 0.5% be seen beside a key generation that varies by more.
#pragma once

#include <array>
#include <vector>

#include "base/side.h"
#include "diff/match/ledger.h"

namespace whyslow::diff {

// The costs of one run by function, small enough to keep many.
class RunCosts {
 public:
  RunCosts(const profile::Profile& profile, profile::EventId event);

  // Names a function in any run of the same binary.
  static uint64_t identity(const profile::Profile& profile, profile::FunctionId id);
  int64_t of(uint64_t identity) const;
  int64_t total() const { return total_; }

 private:
  HashMap<uint64_t, int64_t> self_;
  int64_t total_ = 0;
};

// Whether the run had one thread, seeded randomness, and neither a clock nor a peer, so that its count must repeat.
bool depends_on_seed_alone(const profile::Profile& profile);

// Further runs of both sides. The n-th of each had the same new seed; the even ones, counting from 1,
// also had their stack, heap and program at other addresses.
struct Repeats {
  BySide<std::vector<RunCosts>> runs;
  double limit = 0;  // A function that varies by less than this fraction of its cost can hide nothing.
};

// For each group, its cost in each pair of these runs.
IdVector<GroupId, std::vector<CostPair>> costs_by_run(const Ledger& ledger, const Repeats& repeats);

// A row is noise if it varies on one and the same binary, unless it changed the same way in every
// pair of runs, by more than the pairs differ among themselves.
Noise mark_noise(Ledger& ledger, const Repeats& repeats);
// Marks the rows that an earlier diff of the same profiles, which had the repeats, found to be noise.
Noise recall_noise(Ledger& ledger, const Diff& judged);

}  // namespace whyslow::diff
