#include "diff/match/evidence.h"

#include <algorithm>

#include "base/checked.h"
#include "symbols/code_signature.h"

namespace whyslow::diff {
namespace {

constexpr double kUnlikeCode = 0.35;
// Smaller code is the same in many functions.
constexpr uint32_t kTellingCodeSize = 32;

template <class Item>
size_t shared_count(const std::vector<Item>& a, const std::vector<Item>& b) {
  return std::ranges::count_if(a, [&](const Item& item) { return std::ranges::binary_search(b, item); });
}

template <class Item>
double overlap(const std::vector<Item>& a, const std::vector<Item>& b) {
  const size_t shared = shared_count(a, b);
  return shared == 0 ? 0 : static_cast<double>(shared) / static_cast<double>(a.size() + b.size() - shared);
}

double code_similarity(const Sides& sides, UnitId base, UnitId candidate) {
  return symbols::sketch_similarity(sides[kBase].profile().text(sides[kBase].function(base).sketch),
                                    sides[kCandidate].profile().text(sides[kCandidate].function(candidate).sketch));
}

class Scale {
 public:
  Scale(const Sides& sides, const Clues& base, const Clues& candidate)
      : sides_(sides),
        a_(base),
        b_(candidate),
        old_(sides[kBase].function(base.unit)),
        new_(sides[kCandidate].function(candidate.unit)) {}

  Evidence weigh() && {
    code();
    name();
    cost();
    neighbours();
    position();
    if (evidence_.score >= Evidence::kEnough && both_are_in_both_sources()) return {};
    return std::move(evidence_);
  }

 private:
  void add(double points, std::optional<ReasonCode> reason = {}) {
    evidence_.score += points;
    if (reason) evidence_.reasons.push_back({*reason});
  }

  // A profile has only the functions that ran, but the hashes of all lines: the program now calls a sibling.
  bool both_are_in_both_sources() const {
    if (a_.file == 0 || a_.file != b_.file || a_.last_component == b_.last_component) return false;
    const auto& [before, after] = std::tie(sides_[kBase].profile(), sides_[kCandidate].profile());
    const auto old_file = before.source_hashes.find(old_.file);
    const auto new_file = after.source_hashes.find(new_.file);
    if (old_file == before.source_hashes.end() || new_file == after.source_hashes.end()) return false;
    const auto &old_lines = old_file->second, &new_lines = new_file->second;
    if (old_.line - 1 >= old_lines.size() || new_.line - 1 >= new_lines.size()) return false;
    const uint32_t old_line = old_lines[old_.line - 1];
    const uint32_t new_line = new_lines[new_.line - 1];
    // One and the same line is a macro, or does not hold the name.
    return old_line != new_line && std::ranges::count(new_lines, old_line) == std::ranges::count(old_lines, old_line) &&
           std::ranges::count(new_lines, new_line) == std::ranges::count(old_lines, new_line);
  }

  void code() {
    if (old_.fingerprint == 0 || new_.fingerprint == 0) return;
    if (old_.fingerprint == new_.fingerprint)
      return add(old_.code_size >= kTellingCodeSize ? 4 : 2, ReasonCode::kSameCode);
    if (code_differs(sides_, a_.unit, b_.unit)) return add(-3);
    const double similarity = code_similarity(sides_, a_.unit, b_.unit);
    // Short loops all look somewhat alike, so it takes much to count.
    if (similarity >= 0.6) return add(3.5 * (similarity - 0.3), ReasonCode::kSimilarCode);
    add(-0.5);
  }

  void name() {
    if (a_.masked_name == 0 || b_.masked_name == 0) return;
    const double likeness = overlap(a_.words, b_.words);
    if (a_.masked_name == b_.masked_name) return add(3.5 + likeness / 4, ReasonCode::kMatchingName);
    if (a_.template_name == b_.template_name && a_.is_template != b_.is_template)
      return add(4, ReasonCode::kMatchingName);
    if (a_.template_name == b_.template_name) return add(2 + likeness, ReasonCode::kSameTemplate);
    if (a_.last_component == b_.last_component) {
      return add((a_.rare_last_component && b_.rare_last_component ? 2.5 : 1) + likeness, ReasonCode::kOtherScope);
    }
    const size_t shared = shared_count(a_.own_words, b_.own_words);
    if (shared > 0 && shared == std::min(a_.own_words.size(), b_.own_words.size()) &&
        overlap(a_.own_words, b_.own_words) >= 0.5) {
      return add(2.25 + likeness / 2, ReasonCode::kSimilarName);
    }
    if (overlap(a_.own_words, b_.own_words) >= 0.5) return add(1 + likeness / 2, ReasonCode::kSimilarName);
    add(likeness / 4);
  }

  void cost() {
    const MergedFunction& before = sides_[kBase].units[a_.unit];
    const MergedFunction& after = sides_[kCandidate].units[b_.unit];
    if (before.calls == after.calls && before.calls > 0) add(before.calls > 1 ? 1 : 0.5, ReasonCode::kSameCalls);
    const auto [low, high] =
        std::minmax({static_cast<double>(magnitude(before.work)), static_cast<double>(magnitude(after.work))});
    if (low == 0) return;
    // The larger the number, the less likely it is equal by chance.
    if (low == high && !sides_[kBase].is_sampled() && !sides_[kCandidate].is_sampled())
      return add(low >= 100'000  ? 4
                 : low >= 10'000 ? 3.5
                 : low >= 1000   ? 3
                 : low >= 100    ? 2.5
                                 : 1,
                 ReasonCode::kSameCost);
    if (high <= 2 * low) add(0.4 + 0.1 * low / high);
  }

  void neighbours() {
    if (const double shared = overlap(a_.callers, b_.callers); shared > 0) {
      add(shared == 1 ? 1.5 : 0.75, shared == 1 ? ReasonCode::kSameCallers : ReasonCode::kSharedCaller);
    } else if (!a_.callers.empty() && !b_.callers.empty() && !a_.has_unmatched_callers && !b_.has_unmatched_callers) {
      add(-1);
    }
    const double shared = overlap(a_.callees, b_.callees);
    if (shared == 1 && (a_.calls_own_code || b_.calls_own_code))
      return add(a_.callees.size() > 1 ? 2.75 : 1.5, ReasonCode::kSameCallees);
    if (shared >= 0.5) add(0.5);
  }

  void position() {
    // All instances of a template stand in one place.
    if (a_.file == 0 || a_.file != b_.file ||
        (a_.is_template && b_.is_template && a_.template_name == b_.template_name))
      return;
    constexpr uint32_t kNear = 3;
    const bool near =
        old_.line != 0 && new_.line != 0 && std::max(old_.line, new_.line) - std::min(old_.line, new_.line) <= kNear;
    add(near ? 1 : 0.5, near ? ReasonCode::kSamePlace : ReasonCode::kSameFile);
    if (a_.layout != 0 && a_.layout == b_.layout && old_.fingerprint == 0 && new_.fingerprint == 0)
      add(0.75, ReasonCode::kSameLines);
  }

  const Sides& sides_;
  const Clues& a_;
  const Clues& b_;
  const profile::Function& old_;
  const profile::Function& new_;
  Evidence evidence_;
};

}  // namespace

Evidence weigh(const Sides& sides, const Clues& base, const Clues& candidate) {
  return Scale(sides, base, candidate).weigh();
}

bool code_differs(const Sides& sides, UnitId base, UnitId candidate) {
  const profile::Function& before = sides[kBase].function(base);
  const profile::Function& after = sides[kCandidate].function(candidate);
  return before.sketch && after.sketch && before.fingerprint != after.fingerprint &&
         code_similarity(sides, base, candidate) < kUnlikeCode;
}

}  // namespace whyslow::diff
