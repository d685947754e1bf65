#include "diff/match/match_by_evidence.h"

#include <algorithm>

#include "base/text.h"
#include "diff/match/evidence.h"
#include "names/brackets.h"
#include "names/normalize.h"

namespace whyslow::diff {
namespace {

constexpr int kMostRounds = 12;
// A clue that more units share singles out none of them. This also keeps the work linear.
constexpr size_t kMostSharing = 12;

// Identifiers that matched pairs have shown to be renames of each other, such as a type's two names.
class Synonyms {
 public:
  void learn(std::string_view old_name, std::string_view new_name) {
    const auto before = names::identifiers(old_name);
    const auto after = names::identifiers(new_name);
    if (before.size() != after.size() || before.size() < 2) return;
    std::pair<std::string_view, std::string_view> change;
    for (size_t i = 0; i < before.size(); ++i) {
      if (before[i] == after[i]) continue;
      if (!change.first.empty() && change != std::pair(before[i], after[i])) return;
      change = {before[i], after[i]};
    }
    if (change.first.empty() || std::isdigit(change.first[0] & 0xff) != 0) return;
    const auto [first, second] = std::minmax(change.first, change.second);
    std::string_view& known = preferred_.try_emplace(second, first).first->second;
    known = std::min(known, first);
  }

  uint64_t key(std::string_view name) const {
    uint64_t key = 1;
    for (const std::string_view identifier : names::identifiers(name)) {
      const auto found = preferred_.find(identifier);
      key = key_of(key, found == preferred_.end() ? identifier : found->second);
    }
    // Operators differ only in their signs.
    const size_t sign = name.rfind("operator");
    return sign == std::string_view::npos ? key : key_of(key, name.substr(sign, 11));
  }

 private:
  HashMap<std::string_view, std::string_view, std::hash<std::string_view>> preferred_;
};

std::vector<GroupId> matched_groups(const IndexedProfile& side, std::span<const Neighbour> neighbours) {
  std::vector<GroupId> groups;
  for (const Neighbour& neighbour : neighbours) {
    if (const GroupId group = side.units[neighbour.unit].group) groups.push_back(group);
  }
  std::ranges::sort(groups);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  return groups;
}

// A function of fewer lines looks like too many others.
void add_layouts(const IndexedProfile& side, std::vector<Clues>& all) {
  constexpr size_t kFewestLines = 4;
  IdVector<UnitId, std::pair<uint64_t, size_t>> layouts(side.units.size());
  for (const analysis::LineCost& line : side.lines) {
    if (!line.location || side.group_of(line.owner)) continue;
    const profile::Location& location = side.profile().locations[line.location];
    const profile::Function& function = side.profile().functions[line.owner];
    if (location.file != function.file) continue;
    auto& [layout, count] = layouts[side.unit_of[line.owner]];
    layout += key_of(location.line - function.line);
    ++count;
  }
  for (Clues& clues : all) clues.layout = layouts[clues.unit].second >= kFewestLines ? layouts[clues.unit].first : 0;
}

void mark_rare_last_components(const IndexedProfile& side, std::vector<Clues>& all) {
  // The text after the last "::" is enough to count by, and far quicker than parsing every name.
  const auto ending = [&](UnitId unit) {
    const std::string_view name = side.name(unit);
    return key_of(name.substr(name.rfind(':') + 1));
  };
  HashMap<uint64_t, uint32_t> counts;
  for (const Clues& clues : all) counts[ending(clues.unit)] = 0;
  for (const UnitId unit : side.units.ids()) {
    if (const auto found = counts.find(ending(unit)); found != counts.end()) ++found->second;
  }
  for (Clues& clues : all) clues.rare_last_component = counts[ending(clues.unit)] == 1;
}

// A function with few samples may be missing from the other side by chance alone.
bool is_barely_sampled(const IndexedProfile& side, UnitId unit) {
  constexpr int64_t kFewestSamples = 10;
  if (!side.is_sampled()) return false;
  int64_t samples = side.units[unit].self / side.period();
  for (const Neighbour& callee : side.callees(unit))
    samples += std::min(callee.inclusive / side.period(), kFewestSamples);
  return samples < kFewestSamples;
}

std::vector<Clues> gather_clues(Matching& matching, Side which) {
  const IndexedProfile& side = matching.sides[which];
  std::vector<Clues> all;
  for (const UnitId unit : matching.unmatched(which)) {
    if (!side.units[unit].out_of_line && side.units[unit].self == 0) continue;
    if (is_barely_sampled(side, unit)) continue;
    Clues& clues = all.emplace_back(Clues{.unit = unit});
    if (!side.file(unit).empty()) clues.file = key_of(base_name(side.file(unit)));
    const std::string_view name = side.name(unit);
    if (names::is_address(name)) continue;
    const std::string last = names::last_component(name);
    clues.template_name = key_of(names::without_template_arguments(name));
    clues.is_template = clues.template_name != key_of(name);
    clues.last_component = key_of(last);
    clues.words = names::words(name);
    clues.own_words = names::words(last);
  }
  add_layouts(side, all);
  mark_rare_last_components(side, all);
  return all;
}

void refresh(Clues& clues, const IndexedProfile& side, const Synonyms& synonyms) {
  if (clues.template_name != 0)
    clues.masked_name = synonyms.key(names::mask_ordinals(names::normalize(side.name(clues.unit))));
  clues.callers = matched_groups(side, side.callers(clues.unit));
  clues.callees = matched_groups(side, side.callees(clues.unit));
  clues.has_unmatched_callers = std::ranges::any_of(
      side.callers(clues.unit), [&](const Neighbour& caller) { return !side.units[caller.unit].group; });
  clues.calls_own_code = std::ranges::any_of(side.callees(clues.unit), [&](const Neighbour& callee) {
    return side.units[callee.unit].group && !side.costs.library().holds(side.units[callee.unit].function);
  });
}

// Units are compared only if they share one of these.
template <class Visit>
void for_each_search_key(const IndexedProfile& side, const Clues& clues, Visit visit) {
  const MergedFunction& unit = side.units[clues.unit];
  const profile::Function& function = side.function(clues.unit);
  uint64_t kind = 0;
  for (const uint64_t clue : {uint64_t{1}, function.fingerprint, static_cast<uint64_t>(unit.work), clues.masked_name,
                              clues.template_name, clues.last_component, clues.file}) {
    ++kind;
    if (clue != 0) visit(key_of(kind, clue));
  }
  if (clues.file != 0) visit(key_of("line", clues.file, function.line));
  if (clues.template_name != 0) visit(key_of("instance", clues.template_name, unit.work));
  for (const GroupId caller : std::span(clues.callers).first(std::min(clues.callers.size(), kMostSharing))) {
    visit(key_of("caller", caller.index()));
    if (unit.calls > 0) visit(key_of("calls", caller.index(), unit.calls));
  }
  for (const GroupId callee : std::span(clues.callees).first(std::min(clues.callees.size(), kMostSharing))) {
    visit(key_of("callee", callee.index()));
  }
}

using IndexPair = std::pair<uint32_t, uint32_t>;

std::vector<IndexPair> pairs_worth_weighing(const Sides& sides, const BySide<std::vector<Clues>>& clues) {
  BySide<std::vector<std::pair<uint64_t, uint32_t>>> keyed;
  for (const Side side : kBothSides) {
    for (uint32_t i = 0; i < clues[side].size(); ++i) {
      for_each_search_key(sides[side], clues[side][i], [&](uint64_t key) { keyed[side].emplace_back(key, i); });
    }
    std::ranges::sort(keyed[side]);
  }
  std::vector<IndexPair> pairs;
  auto theirs = keyed[kCandidate].begin();
  for (auto ours = keyed[kBase].begin(); ours != keyed[kBase].end();) {
    const uint64_t key = ours->first;
    const auto beyond = [key](const auto& entry) { return entry.first > key; };
    theirs = std::find_if(theirs, keyed[kCandidate].end(), [key](const auto& entry) { return entry.first >= key; });
    const std::span base(ours, std::find_if(ours, keyed[kBase].end(), beyond));
    const std::span candidate(theirs, std::find_if(theirs, keyed[kCandidate].end(), beyond));
    ours += static_cast<ptrdiff_t>(base.size());
    if (base.size() > kMostSharing || candidate.size() > kMostSharing) continue;
    for (const auto& one : base) {
      for (const auto& another : candidate) pairs.emplace_back(one.second, another.second);
    }
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  return pairs;
}

struct Ranking {
  uint32_t partner = 0;
  double best = 0;
  double second = 0;

  void offer(uint32_t index, double score) {
    second = std::max(second, std::min(best, score));
    if (score > best) *this = {index, score, second};
  }
  // Overwhelming evidence needs only to be the best; less needs a clear lead.
  bool is_clear() const { return best >= Evidence::kEnough && best - second > (best >= 7 ? 0.001 : 0.5); }
};

// Returns whether it matched any.
bool match_one_round(Matching& matching, BySide<std::vector<Clues>>& clues, Synonyms& synonyms) {
  const Sides& sides = matching.sides;
  BySide<std::vector<Ranking>> rankings;
  for (const Side side : kBothSides) {
    std::erase_if(clues[side], [&](const Clues& one) { return matching.is_matched(side, one.unit); });
    for (Clues& one : clues[side]) refresh(one, sides[side], synonyms);
    rankings[side].resize(clues[side].size());
  }
  for (const auto& [base, candidate] : pairs_worth_weighing(sides, clues)) {
    const double score = weigh(sides, clues[kBase][base], clues[kCandidate][candidate]).score;
    rankings[kBase][base].offer(candidate, score);
    rankings[kCandidate][candidate].offer(base, score);
  }

  bool matched = false;
  for (uint32_t base = 0; base < clues[kBase].size(); ++base) {
    const Ranking& ranking = rankings[kBase][base];
    if (!ranking.is_clear()) continue;
    const Ranking& theirs = rankings[kCandidate][ranking.partner];
    if (theirs.partner != base || !theirs.is_clear()) continue;
    const Clues& before = clues[kBase][base];
    const Clues& after = clues[kCandidate][ranking.partner];
    const auto reasons = weigh(sides, before, after).reasons;
    const std::string_view old_name = sides[kBase].name(before.unit);
    const std::string_view new_name = sides[kCandidate].name(after.unit);
    const bool same_symbol = sides[kBase].symbol(before.unit) == sides[kCandidate].symbol(after.unit);
    matching.pair(before.unit, after.unit,
                  old_name != new_name ? Match::kRenamed
                  : same_symbol        ? Match::kSame
                                       : Match::kNormalized,
                  reasons);
    synonyms.learn(old_name, new_name);
    matched = true;
  }
  return matched;
}

}  // namespace

void match_by_evidence(Matching& matching) {
  if (matching.unmatched(kBase).empty() || matching.unmatched(kCandidate).empty()) return;
  BySide<std::vector<Clues>> clues{gather_clues(matching, kBase), gather_clues(matching, kCandidate)};
  Synonyms synonyms;
  for (int round = 0; round < kMostRounds && match_one_round(matching, clues, synonyms);) ++round;
}

}  // namespace whyslow::diff
