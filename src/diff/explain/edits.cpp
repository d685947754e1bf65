#include "diff/explain/edits.h"

#include <algorithm>
#include <map>

#include "base/checked.h"

namespace whyslow::diff {
namespace {

bool lacks_an_edit(const Ledger& ledger, const Row& row) {
  return row.explanation && !row.touched && !row.explanation->responsible && !ledger.matching.is_library(row.group) &&
         ledger.matching.groups[row.group].name.empty();
}

struct EditedCall {
  CostPair cost;
  GroupId caller;
};

bool has_other_code(const Matching& matching, GroupId group) {
  const auto [base, candidate] = matching.groups[group].units;
  if (!base || !candidate || matching.groups[group].match == Match::kRenamed) return false;
  const uint64_t before = matching.sides[kBase].function(base).fingerprint;
  const uint64_t after = matching.sides[kCandidate].function(candidate).fingerprint;
  return before != 0 && after != 0 && before != after;
}

// Those with no edit from their first line to the last one with code, not even a line that moved or never ran.
IdVector<profile::FunctionId, char> functions_with_the_same_text(const IndexedProfile& side, Side which, LineMap& map) {
  const profile::Profile& profile = side.profile();
  IdVector<profile::FunctionId, uint32_t> last_lines(profile.functions.size());
  for (const profile::Location& location : profile.locations) {
    if (location.file == profile.functions[location.function].file)
      last_lines[location.function] = std::max(last_lines[location.function], location.line);
  }
  IdVector<profile::FunctionId, char> same(profile.functions.size());
  for (const profile::FunctionId id : same.ids()) {
    const profile::Function& function = profile.functions[id];
    if (!function.file || function.line == 0) continue;
    const auto& alignment = map.pair_of(which, function.file).alignment;
    if (!alignment) continue;
    const auto hashes = profile.source_hashes.find(function.file);
    if (hashes == profile.source_hashes.end() || last_lines[id] > hashes->second.size()) continue;
    uint32_t line = function.line;
    while (line <= last_lines[id] && !alignment->is_edited(which, line)) ++line;
    same[id] = line > last_lines[id] ? 1 : 0;
  }
  return same;
}

}  // namespace

void find_edited_calls(const Ledger& ledger, LineMap& map, std::span<Row> rows) {
  HashMap<GroupId, std::map<LineKey, EditedCall>> calls;
  for (const Row& row : rows) {
    if (lacks_an_edit(ledger, row)) calls[row.group];
  }
  for (const Side side : kBothSides) {
    const auto& locations = ledger.matching.sides[side].profile().locations;
    for (const Ledger::Line& line : ledger.lines[side]) {
      const auto found = line.frame ? calls.find(line.group) : calls.end();
      if (found == calls.end()) continue;
      for (auto at = locations[line.frame].inlined_into; at; at = locations[at].inlined_into) {
        const auto placed = map.place_frame(side, at);
        if (!placed || !placed->touched) continue;
        EditedCall& call = found->second[placed->key];
        call.cost += only_on(side, line.cost);
        call.caller = ledger.matching.sides[side].group_of(locations[at].function);
        break;
      }
    }
  }
  for (Row& row : rows) {
    if (!lacks_an_edit(ledger, row)) continue;
    double most = 0.5;  // Of the row's change.
    for (const auto& [key, call] : calls[row.group]) {
      const double share = static_cast<double>(call.cost.delta()) / static_cast<double>(row.cost.delta());
      if (share < most) continue;
      most = share;
      row.explanation->responsible = {std::string(ledger.matching.name(call.caller)), map.path(key.side, key.file),
                                      key.line, true};
    }
  }
}

void note_recompiled(const Ledger& ledger, LineMap& map, std::span<const GroupId> holders, std::span<Row> rows) {
  const Matching& matching = ledger.matching;
  HashSet<GroupId> unedited;
  for (size_t i = 0; i < holders.size(); ++i) {
    if (lacks_an_edit(ledger, rows[i]) && has_other_code(matching, holders[i])) unedited.insert(holders[i]);
  }
  if (unedited.empty()) return;
  // Every line that was compiled into the holder must be known to be the same.
  for (const Side which : kBothSides) {
    const IndexedProfile& side = matching.sides[which];
    const auto& locations = side.profile().locations;
    const auto has_same_text = functions_with_the_same_text(side, which, map);
    for (const auto& [owner, location, cost] : side.lines) {
      if (!unedited.contains(side.group_of(owner))) continue;
      bool same = static_cast<bool>(location);
      for (auto at = location; same && at; at = locations[at].inlined_into)
        same = has_same_text[locations[at].function] != 0 || side.costs.library().holds(locations[at].function);
      if (!same) unedited.erase(side.group_of(owner));
    }
  }
  for (size_t i = 0; i < holders.size(); ++i) {
    if (unedited.contains(holders[i]) && lacks_an_edit(ledger, rows[i]))
      rows[i].reasons.push_back({ReasonCode::kRecompiled});
  }
}

}  // namespace whyslow::diff
