#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "diff/diff.h"

// The sentences of a report, as plain text for any format.
namespace whyslow::report {

// How the parts of a sentence that come from the program are set. This one leaves them as they are.
class Wording {
 public:
  virtual ~Wording() = default;
  virtual std::string name(std::string_view function) const;
  virtual std::string words(std::string_view text) const { return std::string(text); }
  virtual std::string location(std::string_view file, uint32_t line) const;
  // Whether a sentence names the row that it stands under, as one that is searched for in a log should.
  virtual bool repeats_row() const { return true; }
  virtual std::string_view call_arrow() const { return " > "; }
  virtual std::string_view change_arrow() const { return " -> "; }
};

// "+2.26%", or "from 0".
std::string describe_change(diff::CostPair cost);

// "+576,000", with " +-2,000" if it has an error. Wall time is in a unit that suits the whole diff: "+51.8 ms +-1.1".
std::string describe_delta(const diff::Diff& diff, int64_t delta, int64_t error = 0,
                           std::string_view plus_minus = " +-");
// Whether a function that only one side has is known to be new or gone. Samples may just have missed it.
bool knows_what_ran(const diff::Diff& diff);

// The lines under a leading row: who caused it, by which calls, and why it is matched as it is.
std::vector<std::string> describe_row(const diff::Diff& diff, const diff::Row& row, const Wording& wording = {});

// "5 renames, 1 inlining change (mix into send_record)". Empty if nothing was cancelled.
std::string describe_cancelled(const diff::Diff& diff, const Wording& wording = {});

// Empty if no row is noise.
std::string describe_noise(const diff::Diff& diff, const Wording& wording = {});

// All that went the way of the whole, noise aside. Shares are of this, so they add up to 100%.
int64_t gross_change(const diff::Diff& diff);
// "46%" of the net change. Empty for a speck, and where the row is so many times larger that this says nothing.
std::string share_of_change(int64_t delta, int64_t whole);
// The sum of the rows that are noise.
int64_t delta_of_noise(const diff::Diff& diff);

}  // namespace whyslow::report
