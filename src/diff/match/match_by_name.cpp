#include "diff/match/match_by_name.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "base/text.h"
#include "diff/match/evidence.h"
#include "names/demangle.h"
#include "names/normalize.h"

namespace whyslow::diff {
namespace {

// A unit with this key takes no part in a pass.
constexpr uint64_t kNoKey = 0;

// Offers each pair of unmatched units that are alone with their key on both sides.
template <class KeyOf, class Offer>
void for_each_unique_pair(Matching& matching, KeyOf key_of_unit, Offer offer) {
  if (matching.unmatched(kBase).empty() || matching.unmatched(kCandidate).empty()) return;
  struct Bucket {
    BySide<UnitId> units;
    bool shared = false;
  };
  HashMap<uint64_t, uint32_t> index(matching.unmatched(kBase).size());
  std::vector<Bucket> buckets;
  for (const Side side : kBothSides) {
    for (const UnitId unit : matching.unmatched(side)) {
      const uint64_t key = key_of_unit(side, unit);
      if (key == kNoKey) continue;
      const auto [entry, added] = index.try_emplace(key, buckets.size());
      if (added) buckets.emplace_back();
      Bucket& bucket = buckets[entry->second];
      bucket.shared |= static_cast<bool>(std::exchange(bucket.units[side], unit));
    }
  }
  for (const auto& [units, shared] : buckets) {
    if (!shared && units[kBase] && units[kCandidate]) offer(units[kBase], units[kCandidate]);
  }
}

// Pairs them, and works out from the two names what kind of match it is.
void pair_by_name(Matching& matching, UnitId base_unit, UnitId candidate_unit,
                  std::optional<ReasonCode> evidence = {}) {
  const auto& [base, candidate] = matching.sides;
  const std::string_view old_name = base.name(base_unit);
  const std::string_view new_name = candidate.name(candidate_unit);
  if (old_name == new_name) {
    // Only one of two tools may have demangled, which is no change.
    const std::string_view old_symbol = base.symbol(base_unit);
    const std::string_view new_symbol = candidate.symbol(candidate_unit);
    const bool same = old_symbol == new_symbol || old_symbol.starts_with("_Z") != new_symbol.starts_with("_Z");
    matching.pair(base_unit, candidate_unit, same ? Match::kSame : Match::kNormalized,
                  same ? Reasons() : Reasons{{ReasonCode::kOtherSignature}});
  } else if (names::normalize(old_name) == names::normalize(new_name) && !names::is_address(old_name)) {
    matching.pair(base_unit, candidate_unit, Match::kNormalized, {{ReasonCode::kVersionStamp}});
  } else {
    Reasons reasons{{names::is_address(old_name) ? ReasonCode::kUnnamed : ReasonCode::kRenumbered}};
    if (evidence) reasons.push_back({*evidence});
    matching.pair(base_unit, candidate_unit, Match::kRenamed, std::move(reasons));
  }
}

bool is_steady(const IndexedProfile& side, UnitId unit) {
  // The hash of such a symbol covers the numbers of its closures.
  return !names::has_ordinals(side.name(unit)) && !names::is_legacy_rust(side.symbol(unit));
}

std::string_view build_id_of(const IndexedProfile& side, UnitId unit) {
  const profile::ObjectId object = side.function(unit).object;
  return object ? side.profile().text(side.profile().objects[object].build_id) : "";
}

// The keys of the unmatched units' names, worked out once for several passes.
class MaskedNames {
 public:
  explicit MaskedNames(Matching& matching) {
    for (const Side side : kBothSides) {
      keys_[side].resize(matching.sides[side].units.size());
      for (const UnitId unit : matching.unmatched(side)) {
        const std::string_view name = matching.sides[side].name(unit);
        const std::string normal = names::is_address(name) ? std::string(name) : names::normalize(name);
        keys_[side][unit] = {key_of(normal), key_of(names::mask_ordinals(normal))};
      }
    }
  }
  uint64_t normal(Side side, UnitId unit) const { return keys_[side][unit].first; }
  uint64_t masked(Side side, UnitId unit) const { return keys_[side][unit].second; }

 private:
  BySide<IdVector<UnitId, std::pair<uint64_t, uint64_t>>> keys_;
};

}  // namespace

void check_rule(const RenameRule& rule) {
  const RE2 pattern(rule.from, RE2::Quiet);
  std::string problem = pattern.error();
  if (pattern.ok() && pattern.CheckRewriteString(rule.to, &problem)) return;
  throw input_error("the rename rule is malformed: " + problem,
                    R"(`from` is a regular expression (RE2), and `to` may use its groups as \1.)");
}

void match_symbols(Matching& matching) {
  const auto pair = [&](UnitId base, UnitId candidate) { matching.pair(base, candidate, Match::kSame, {}); };
  const auto& sides = matching.sides;
  for_each_unique_pair(
      matching,
      [&](Side side, UnitId unit) { return key_of(sides[side].symbol(unit), base_name(sides[side].file(unit))); },
      pair);
  for_each_unique_pair(matching, [&](Side side, UnitId unit) { return key_of(sides[side].symbol(unit)); }, pair);
}

void fold_configured_groups(Matching& matching, const std::vector<GroupRule>& rules) {
  for (const GroupRule& rule : rules) {
    GroupId group;
    for (const Side side : kBothSides) {
      for (const UnitId unit : matching.unmatched(side)) {
        const auto matches = [&](const std::string& glob) {
          return glob_matches(glob, matching.sides[side].name(unit));
        };
        if (std::ranges::none_of(rule.globs, matches)) continue;
        if (!group) group = matching.groups.add({.reasons = {{ReasonCode::kConfiguredGroup}}, .name = rule.name});
        matching.join(group, side, unit);
      }
    }
  }
}

void match_steady_names(Matching& matching) {
  const auto pair = [&](UnitId base, UnitId candidate) { pair_by_name(matching, base, candidate); };
  const auto pass = [&](auto key) {
    for_each_unique_pair(matching, [&](Side side, UnitId unit) { return key(matching.sides[side], unit); }, pair);
  };
  const auto steady = [](auto key) {
    return [key](const IndexedProfile& side, UnitId unit) { return is_steady(side, unit) ? key(side, unit) : kNoKey; };
  };
  pass([](const IndexedProfile& side, UnitId unit) {
    const MergedFunction& facts = side.units[unit];
    const uint64_t proof = is_steady(side, unit) ? 0 : key_of(side.function(unit).fingerprint, facts.work, facts.calls);
    return key_of(side.symbol(unit), side.name(unit), base_name(side.file(unit)), base_name(side.object(unit)), proof);
  });
  // In one and the same binary, even ordinals can be trusted.
  pass([](const IndexedProfile& side, UnitId unit) {
    const uint64_t proof = build_id_of(side, unit).empty() ? side.units[unit].work : key_of(build_id_of(side, unit));
    const bool trusted = is_steady(side, unit) || !build_id_of(side, unit).empty();
    return key_of(side.symbol(unit), side.name(unit), side.file(unit), side.object(unit), proof,
                  trusted ? 0 : key_of(side.function(unit).fingerprint, side.units[unit].calls));
  });
  // From here on, what tells namesakes apart is given up a piece at a time.
  pass(steady([](const IndexedProfile& side, UnitId unit) {
    return key_of(side.name(unit), side.symbol(unit), runtimes::relative_path(side.profile(), side.file(unit)));
  }));
  pass(steady([](const IndexedProfile& side, UnitId unit) {
    const std::string_view file = side.file(unit);
    const std::string_view folder =
        base_name(file.substr(0, file.size() - std::min(file.size(), base_name(file).size() + 1)));
    return key_of(side.name(unit), side.symbol(unit), folder, base_name(file));
  }));
  pass(steady([](const IndexedProfile& side, UnitId unit) {
    return key_of(side.name(unit), names::demangle(names::without_suffixes(side.symbol(unit))),
                  base_name(side.file(unit)));
  }));
  // A namesake in another file may be another function altogether.
  const Sides& sides = matching.sides;
  for_each_unique_pair(
      matching,
      [&](Side side, UnitId unit) {
        if (!is_steady(sides[side], unit)) return kNoKey;
        return key_of(sides[side].name(unit), names::normalize_object(sides[side].object(unit)),
                      sides[side].units[unit].out_of_line);
      },
      [&](UnitId base, UnitId candidate) {
        const bool moved = base_name(sides[kBase].file(base)) != base_name(sides[kCandidate].file(candidate));
        if (!moved || !code_differs(sides, base, candidate)) pair(base, candidate);
      });
}

void match_by_rules(Matching& matching, const std::vector<RenameRule>& rules) {
  if (rules.empty()) return;
  std::deque<RE2> patterns;
  for (const RenameRule& rule : rules) patterns.emplace_back(rule.from, RE2::Quiet);
  const auto rewritten = [&](Side side, UnitId unit) {
    std::string name(matching.sides[side].name(unit));
    for (size_t i = 0; i < rules.size(); ++i) RE2::GlobalReplace(&name, patterns[i], rules[i].to);
    return key_of(name);
  };
  // The candidate's name may hold the old one, as parse_v2 holds parse; so it is also tried as it stands.
  const auto base_rewritten = [&](Side side, UnitId unit) {
    return side == kBase ? rewritten(side, unit) : key_of(matching.sides[side].name(unit));
  };
  const auto pair = [&](UnitId base, UnitId candidate) {
    if (matching.sides[kBase].name(base) == matching.sides[kCandidate].name(candidate)) return;
    matching.pair(base, candidate, Match::kRenamed, {{ReasonCode::kRenameRule}});
  };
  for_each_unique_pair(matching, base_rewritten, pair);
  for_each_unique_pair(matching, rewritten, pair);
}

void match_normalized_names(Matching& matching) {
  const MaskedNames keys(matching);
  const Sides& sides = matching.sides;
  const auto pass = [&](ReasonCode evidence, auto proof) {
    for_each_unique_pair(
        matching,
        [&](Side side, UnitId unit) {
          const uint64_t key = proof(sides[side], unit);
          return key == kNoKey ? kNoKey : key_of(keys.masked(side, unit), key);
        },
        [&](UnitId base, UnitId candidate) {
          if (!code_differs(sides, base, candidate)) pair_by_name(matching, base, candidate, evidence);
        });
  };
  const auto code = [](const IndexedProfile& side, UnitId unit) { return side.function(unit).fingerprint; };
  const auto cost = [](const IndexedProfile& side, UnitId unit) {
    // Among all the unnamed functions of a library, a small or sampled cost repeats by chance.
    constexpr int64_t kTellingCost = 200;
    const MergedFunction& facts = side.units[unit];
    const bool telling =
        names::is_address(side.name(unit)) ? facts.calls > 0 && facts.work >= kTellingCost : facts.work != 0;
    return telling ? key_of(facts.work, facts.calls) : kNoKey;
  };
  pass(ReasonCode::kSameCodeAndCost, [&](const IndexedProfile& side, UnitId unit) {
    return code(side, unit) == 0 ? kNoKey : key_of(code(side, unit), side.units[unit].work, side.units[unit].calls);
  });
  pass(ReasonCode::kSameCost, cost);
  pass(ReasonCode::kSameCode, code);

  // Where a name has no numbered sibling left on either side, nothing can have been renumbered.
  const auto same_name = [&](UnitId base, UnitId candidate) {
    const bool unnamed = names::is_address(sides[kBase].name(base));
    const bool equal = sides[kBase].name(base) == sides[kCandidate].name(candidate);
    const bool moved = base_name(sides[kBase].file(base)) != base_name(sides[kCandidate].file(candidate));
    if (keys.normal(kBase, base) != keys.normal(kCandidate, candidate)) return;
    if ((unnamed || !equal || moved) && code_differs(sides, base, candidate)) return;
    pair_by_name(matching, base, candidate);
  };
  for_each_unique_pair(
      matching,
      [&](Side side, UnitId unit) { return key_of(keys.masked(side, unit), base_name(sides[side].file(unit))); },
      same_name);
  for_each_unique_pair(matching, [&](Side side, UnitId unit) { return keys.masked(side, unit); }, same_name);
  for_each_unique_pair(
      matching,
      [&](Side side, UnitId unit) {
        const bool bare_address = names::is_address(sides[side].name(unit)) && code(sides[side], unit) == 0;
        return bare_address ? key_of(sides[side].name(unit), base_name(sides[side].object(unit))) : kNoKey;
      },
      same_name);
}

void match_aliases(Matching& matching) {
  for (const Side side : kBothSides) {
    const IndexedProfile& folded = matching.sides[side];
    const IndexedProfile& apart = matching.sides[other(side)];
    HashMap<std::string_view, UnitId, std::hash<std::string_view>> unmatched;
    for (const UnitId unit : matching.unmatched(other(side))) {
      if (apart.units[unit].out_of_line) unmatched.emplace(apart.name(unit), unit);
    }
    for (const UnitId unit : folded.units.ids()) {
      for (const std::string_view alias : split(folded.profile().text(folded.function(unit).aliases), '\n')) {
        const auto found = unmatched.find(alias);
        if (found == unmatched.end() || matching.is_matched(other(side), found->second)) continue;
        if (!matching.is_matched(side, unit)) matching.join(matching.groups.add({}), side, unit);
        const GroupId group = folded.units[unit].group;
        matching.join(group, other(side), found->second);
        matching.groups[group].match = Match::kRenamed;
        matching.groups[group].reasons = {
            {ReasonCode::kAlias, fmt::format("{} and {} are names for the same code", folded.name(unit), alias)}};
      }
    }
  }
}

void match_remaining_ordinals(Matching& matching) {
  const MaskedNames keys(matching);
  const Sides& sides = matching.sides;
  for_each_unique_pair(
      matching, [&](Side side, UnitId unit) { return key_of(keys.normal(side, unit), sides[side].symbol(unit)); },
      [&](UnitId base, UnitId candidate) {
        const bool doubtful = names::is_address(sides[kBase].name(base)) || is_steady(sides[kBase], base);
        if (!doubtful || !code_differs(sides, base, candidate)) pair_by_name(matching, base, candidate);
      });
  for_each_unique_pair(
      matching,
      [&](Side side, UnitId unit) {
        return names::is_address(sides[side].name(unit)) ? kNoKey : keys.masked(side, unit);
      },
      [&](UnitId base, UnitId candidate) {
        if (!code_differs(sides, base, candidate)) pair_by_name(matching, base, candidate, ReasonCode::kOnlyOneLeft);
      });
}

}  // namespace whyslow::diff
