#include "diff/cancel/moved_cost.h"

#include <algorithm>
#include <map>

#include "base/checked.h"
#include "base/text.h"

namespace whyslow::diff {
namespace {

// Below this share of either change, two opposite changes are more likely a coincidence.
constexpr double kLeastShare = 0.25;

// A function has `cost` more on one side, which its caller may have on the other.
struct Offer {
  GroupId function;
  double cost;
};
using Offers = HashMap<GroupId, std::vector<Offer>>;

Side costlier_side(const Ledger& ledger, GroupId group) { return ledger.delta(group) > 0 ? kCandidate : kBase; }

double surplus(const Ledger& ledger, GroupId group, Side side) {
  const bool has_more = ledger.is_noise[group] == 0 && costlier_side(ledger, group) == side;
  return has_more ? static_cast<double>(magnitude(ledger.delta(group))) : 0;
}

bool calls_on(const Matching& matching, Side side, GroupId caller, GroupId callee) {
  const UnitId unit = matching.groups[callee].units[side];
  const IndexedProfile& profile = matching.sides[side];
  return unit && std::ranges::any_of(profile.callers(unit), [&](const Neighbour& neighbour) {
           return profile.units[neighbour.unit].group == caller;
         });
}

// Shares `cost` out among the callers of `at`, passing through those that the other side lacks too.
void offer_to_callers(const Ledger& ledger, Side side, GroupId function, GroupId at, double cost, int depth,
                      Offers& offers) {
  constexpr int kDeepest = 5;
  const Matching& matching = ledger.matching;
  const auto callers = matching.sides[side].callers(matching.groups[at].units[side]);
  double all = 0;
  for (const Neighbour& caller : callers) all += static_cast<double>(magnitude(caller.inclusive));
  for (const Neighbour& neighbour : callers) {
    const GroupId caller = matching.sides[side].units[neighbour.unit].group;
    const double share = all == 0 ? 0 : cost * static_cast<double>(magnitude(neighbour.inclusive)) / all;
    if (share < 0.02 * surplus(ledger, function, side) || caller == function) continue;
    if (!matching.runs_on(other(side), caller)) {
      if (depth < kDeepest) offer_to_callers(ledger, side, function, caller, share, depth + 1, offers);
    } else if (surplus(ledger, caller, other(side)) > 0 && !calls_on(matching, other(side), caller, at)) {
      offers[caller].push_back({function, share});
    }
  }
}

Offers offers_by_call_edge(const Ledger& ledger, const std::vector<GroupId>& movers) {
  // Where the debug information has said what moved, what is left is a real change.
  HashSet<GroupId> settled;
  for (const Transfer& transfer : ledger.transfers) settled.insert(transfer.function);
  Offers offers;
  for (const GroupId function : movers) {
    const Side side = costlier_side(ledger, function);
    if (!ledger.matching.runs_on(side, function) || settled.contains(function)) continue;
    offer_to_callers(ledger, side, function, function, static_cast<double>(on(side, ledger.costs[function])), 0,
                     offers);
  }
  return offers;
}

// A flat profile does not say who calls whom. But inlined code keeps its source lines, and nearly its cost.
class FlatOffers {
 public:
  FlatOffers(const Ledger& ledger, std::span<const GroupId> movers) : ledger_(ledger), movers_(movers) {
    for (const Side side : kBothSides) {
      for (const GroupId group : movers) lines_[side][group];
      const profile::Profile& profile = ledger.matching.sides[side].profile();
      for (const Ledger::Line& line : ledger.lines[side]) {
        const auto found = lines_[side].find(line.group);
        if (found == lines_[side].end() || !line.location || profile.locations[line.location].line == 0) continue;
        const profile::Location& place = profile.locations[line.location];
        found->second[key_of(base_name(profile.text(place.file)), place.line)] += static_cast<double>(line.cost);
      }
    }
  }

  Offers find() {
    Offers offers;
    for (const GroupId function : movers_) {
      const Side side = costlier_side(ledger_, function);
      if (ledger_.matching.runs_on(other(side), function)) continue;
      std::vector<GroupId> by_lines;
      std::vector<GroupId> by_size;
      const double cost = surplus(ledger_, function, side);
      for (const GroupId caller : movers_) {
        const double gain = surplus(ledger_, caller, other(side));
        if (gain == 0 || !ledger_.matching.runs_on(side, caller)) continue;
        if (cost_on_lines_gained_by(caller, function, side) >= cost / 2) by_lines.push_back(caller);
        if (std::abs(gain - cost) <= 0.05 * cost && share_a_file(function, caller, side)) by_size.push_back(caller);
      }
      if (by_lines.empty() && by_size.size() == 1) by_lines = by_size;
      for (const GroupId caller : by_lines)
        offers[caller].push_back({function, std::min(cost, 2 * surplus(ledger_, caller, other(side)))});
    }
    return offers;
  }

 private:
  double cost_on_lines_gained_by(GroupId caller, GroupId function, Side side) {
    double cost = 0;
    for (const auto& [line, line_cost] : lines_[side][function]) {
      const auto after = lines_[other(side)][caller].find(line);
      const auto before = lines_[side][caller].find(line);
      if (after == lines_[other(side)][caller].end()) continue;
      if (before == lines_[side][caller].end() || after->second > 2 * before->second) cost += line_cost;
    }
    return cost;
  }

  bool share_a_file(GroupId function, GroupId caller, Side side) const {
    const auto file = [&](GroupId group) {
      return ledger_.matching.sides[side].file(ledger_.matching.groups[group].units[side]);
    };
    return !file(function).empty() && file(function) == file(caller);
  }

  const Ledger& ledger_;
  std::span<const GroupId> movers_;
  BySide<HashMap<GroupId, std::map<uint64_t, double>>> lines_;
};

void accept_offers(Ledger& ledger, GroupId caller, std::vector<Offer> offers) {
  const Side side = costlier_side(ledger, caller);
  const double gain = surplus(ledger, caller, side);
  std::map<GroupId, double> by_function;
  for (const Offer& offer : offers) by_function[offer.function] += offer.cost;
  offers.clear();
  for (const auto& [function, cost] : by_function)
    offers.push_back({function, std::min(cost, surplus(ledger, function, other(side)))});
  // One that explains the change alone goes first. Then the smallest, so that any excess is left with the largest.
  const auto rank = [&](const Offer& offer) { return std::abs(offer.cost - gain) <= 0.1 * gain ? -1 : offer.cost; };
  std::ranges::sort(offers, [&](const Offer& a, const Offer& b) {
    return rank(a) != rank(b) ? rank(a) < rank(b) : ledger.matching.sorts_before(a.function, b.function);
  });

  std::vector<Transfer> accepted;
  double left = gain;
  for (const Offer& offer : offers) {
    const double taken = std::round(std::min(left, offer.cost));
    if (taken < 1 || taken < kLeastShare * offer.cost || taken >= 0x1p63) continue;
    left -= taken;
    accepted.push_back({offer.function, caller, only_on(side, static_cast<int64_t>(taken)), Transfer::Why::kCallEdge});
  }
  if (gain - left < kLeastShare * gain) return;
  for (const Transfer& transfer : accepted) ledger.transfer(transfer);
}

}  // namespace

void cancel_moved_cost(Ledger& ledger) {
  constexpr size_t kMostByEdge = 20'000;
  constexpr size_t kMostInFlat = 100;
  const bool flat = std::ranges::any_of(ledger.matching.sides, [](const IndexedProfile& side) {
    return side.profile().traits.shape == profile::Shape::kFlat;
  });
  const std::vector<GroupId> movers = ledger.movers(flat ? kMostInFlat : kMostByEdge);
  Offers offers = flat ? FlatOffers(ledger, movers).find() : offers_by_call_edge(ledger, movers);
  for (const GroupId caller : movers) {
    // Nothing was inlined into code that is the same: it only took another path.
    if (const auto found = offers.find(caller); found != offers.end() && !ledger.matching.has_same_code(caller))
      accept_offers(ledger, caller, std::move(found->second));
  }
}

}  // namespace whyslow::diff
