#include "diff/views/function_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "base/checked.h"
#include "base/numbers.h"
#include "diff/cancel/sampling_error.h"
#include "diff/explain/explain.h"
#include "diff/views/line_rows.h"

namespace whyslow::diff {
namespace {

constexpr size_t kRowsWithLeadingLine = 1000;
constexpr size_t kRowsWithExplanation = 20;

bool is_into_caller(const Transfer& transfer) { return transfer.cost.delta() > 0; }

// Without debug information to say so, a library's function was not inlined: a call and a loop replaced each other.
bool is_library_work(const Matching& matching, const Transfer& transfer) {
  return transfer.why == Transfer::Why::kCallEdge && matching.is_library(transfer.function) &&
         !matching.is_library(transfer.caller);
}

std::string_view verb_of(const Matching& matching, const Transfer& transfer) {
  const bool into = is_into_caller(transfer);
  if (is_library_work(matching, transfer)) return into ? "left work to" : "took over work from";
  if (transfer.why == Transfer::Why::kNamedInline) return into ? "is now inlined into" : "is no longer inlined into";
  return into ? "was inlined or merged into" : "was split out of";
}

// Each group's largest transfer, which is the one that its reason tells of.
HashMap<GroupId, const Transfer*> main_transfers(const Ledger& ledger) {
  HashMap<GroupId, const Transfer*> main;
  const auto rank = [](const Transfer& transfer) {
    return std::pair(transfer.why != Transfer::Why::kBlame, magnitude(transfer.cost.delta()));
  };
  for (const Transfer& transfer : ledger.transfers) {
    for (const GroupId group : {transfer.function, transfer.caller}) {
      if (group == transfer.caller && transfer.why == Transfer::Why::kBlame) continue;
      const Transfer*& known = main[group];
      if (known == nullptr || rank(transfer) > rank(*known)) known = &transfer;
    }
  }
  return main;
}

void describe_transfer(const Matching& matching, const Transfer& transfer, Row& row) {
  const std::string_view function = matching.name(transfer.function);
  const std::string_view caller = matching.name(transfer.caller);
  if (transfer.why == Transfer::Why::kBlame)
    return row.reasons.push_back({ReasonCode::kInlinedIn, fmt::format("inlined in {}", caller)});
  if (row.base_name == row.name || row.base_name.empty()) row.reasons.clear();
  row.match = Match::kInlined;
  row.reasons.push_back(
      {ReasonCode::kMoved, fmt::format("{} {} {}, which moved {}", function, verb_of(matching, transfer), caller,
                                       format_count(static_cast<int64_t>(magnitude(transfer.cost.delta()))))});
}

// The most that a function can cost on a side and still be missing from its listing.
uint64_t cut_off_of(const IndexedProfile& side) {
  if (!side.profile().traits.truncated || side.profile().traits.deltas_only) return 0;
  uint64_t least = UINT64_MAX / 2;
  for (const MergedFunction& unit : side.units) least = unit.self == 0 ? least : std::min(least, magnitude(unit.self));
  return std::min(least, magnitude(side.profile().unattributed[side.costs.event()]));
}

}  // namespace

Row row_of_group(const Ledger& ledger, GroupId id) {
  const Matching& matching = ledger.matching;
  const MatchedFunction& group = matching.groups[id];
  const IndexedProfile& side = matching.sides[matching.shown_side(id)];
  const UnitId unit = group.units[matching.shown_side(id)];
  Row row{.name = std::string(matching.name(id)),
          .base_name = std::string(matching.name(id, kBase)),
          .cost = ledger.costs[id],
          .match = group.match,
          .reasons = group.reasons,
          .group = id};
  if (const auto spread = ledger.spreads.find(id); spread != ledger.spreads.end()) row.spread = spread->second;
  if (const auto error = ledger.errors.find(id); error != ledger.errors.end()) row.error = error->second;
  if (!group.name.empty()) return row;
  row.object = side.object(unit);
  row.file = runtimes::display_path(side.profile(), side.file(unit));
  row.line = side.function(unit).line;
  if (row.match == Match::kAdded) row.reasons = {{ReasonCode::kOnlyInCandidate}};
  if (row.match == Match::kRemoved) row.reasons = {{ReasonCode::kOnlyInBase}};
  if (row.reasons.empty()) row.reasons = {{ReasonCode::kSameName}};
  return row;
}

bool comes_before(const Row& a, const Row& b) {
  if (magnitude(a.cost.delta()) != magnitude(b.cost.delta()))
    return magnitude(a.cost.delta()) > magnitude(b.cost.delta());
  return std::tie(b.cost.candidate, a.name, a.file, a.line) < std::tie(a.cost.candidate, b.name, b.file, b.line);
}

std::vector<Row> rows_by_function(const Ledger& ledger, LineMap& map) {
  const Matching& matching = ledger.matching;
  const auto transfers = main_transfers(ledger);
  const BySide cut_offs{cut_off_of(matching.sides[kBase]), cut_off_of(matching.sides[kCandidate])};
  std::vector<Row> unsorted;
  for (const GroupId id : matching.groups.ids()) {
    const MatchedFunction& group = matching.groups[id];
    const auto transfer = transfers.find(id);
    const bool noteworthy = group.match != Match::kSame || transfer != transfers.end();
    if (ledger.delta(id) == 0 && (!noteworthy || ledger.costs[id].base == 0)) continue;
    const uint64_t unknown = cut_offs[group.units[kBase] ? kCandidate : kBase];
    const bool below_cut = (!group.units[kBase] || !group.units[kCandidate]) && unknown > 0;
    if (below_cut && transfer == transfers.end() && magnitude(ledger.delta(id)) <= 2 * unknown) continue;

    Row& row = unsorted.emplace_back(row_of_group(ledger, id));
    if (below_cut) {
      row.reasons.push_back(
          {ReasonCode::kListingCutOff, fmt::format("the other listing is cut off, and may hide up to {} of it",
                                                   format_count(static_cast<int64_t>(unknown)))});
    }
    if (transfer != transfers.end()) describe_transfer(matching, *transfer->second, row);
    if (ledger.is_noise[id] != 0) {
      row.match = Match::kNoise;
      row.reasons = {row.error > 0 ? Reason{ReasonCode::kWithinSamplingError}
                                   : Reason{ReasonCode::kVaries, fmt::format("varies by {} between runs of one binary",
                                                                             format_count(row.spread))}};
    }
    if (ledger.is_placement[id] != 0) row.reasons = {{ReasonCode::kHeapLayout}};
  }

  std::vector<uint32_t> order(unsorted.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](uint32_t a, uint32_t b) { return comes_before(unsorted[a], unsorted[b]); });
  std::vector<Row> rows;
  rows.reserve(order.size() + 1);
  size_t explained = 0;
  size_t causes = 0;
  for (const uint32_t index : order) {
    rows.push_back(std::move(unsorted[index]));
    if (rows.size() > kRowsWithLeadingLine) continue;
    if (rows.back().match != Match::kNoise && ++causes <= kRowsWithExplanation) explained = rows.size();
  }
  find_leading_lines(ledger, map, std::span(rows).first(std::min(rows.size(), kRowsWithLeadingLine)));
  explain_rows(ledger, map, std::span(rows).first(explained));
  return rows;
}

std::vector<Move> list_moves(const Ledger& ledger) {
  std::vector<Move> moves;
  for (const Transfer& transfer : ledger.transfers) {
    if (transfer.why == Transfer::Why::kBlame) continue;
    moves.push_back({std::string(ledger.matching.name(transfer.function)),
                     std::string(ledger.matching.name(transfer.caller)), is_into_caller(transfer),
                     static_cast<int64_t>(magnitude(transfer.cost.delta())),
                     is_library_work(ledger.matching, transfer)});
  }
  std::ranges::stable_sort(moves, std::greater(), &Move::cost);
  return moves;
}

}  // namespace whyslow::diff
