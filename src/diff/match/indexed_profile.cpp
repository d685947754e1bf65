#include "diff/match/indexed_profile.h"

#include <numeric>

#include "base/checked.h"
#include "base/text.h"
#include "names/demangle.h"
#include "profile/events.h"

namespace whyslow::diff {

using profile::FunctionId;

IndexedProfile::IndexedProfile(const profile::Profile& profile, profile::EventId event, Mode mode)
    : costs(profile, event), lines(costs.lines()), unit_of(profile.functions.size()) {
  make_units(mode);
  const std::vector<analysis::Call> calls = costs.call_graph();
  callers_ = link(calls, Towards::kCallers);
  callees_ = link(calls, Towards::kCallees);
}

std::string_view IndexedProfile::symbol(UnitId unit) const {
  return function(unit).symbol ? profile().text(function(unit).symbol) : name(unit);
}

void IndexedProfile::make_units(Mode mode) {
  const bool raw = mode == Mode::kRaw;
  const profile::Profile& source = profile();
  IdVector<FunctionId, char> out_of_line(source.functions.size());
  for (const profile::Stack& stack : source.stacks) out_of_line[stack.function] = 1;
  for (const profile::Edge& edge : source.edges.keys) out_of_line[edge.caller] = out_of_line[edge.callee] = 1;
  const profile::EventId instructions = source.find_event(profile::events::kInstructions);
  const analysis::FunctionCosts work =
      instructions && costs.blames_callers() ? analysis::Costs(source, instructions).self() : costs.self();

  HashMap<uint64_t, UnitId> by_symbol(source.functions.size());
  // An inlined copy may have no symbol, but is defined where the out-of-line one is.
  HashMap<uint64_t, UnitId> by_definition;
  const bool has_inlined = !raw && std::ranges::find(out_of_line, 0) != out_of_line.end();
  const auto place = [&](FunctionId id) {
    const profile::Function& function = source.functions[id];
    const std::string_view symbol = source.text(function.symbol ? function.symbol : function.name);
    const uint64_t source_key = key_of(function.name.index(), function.object.index(), function.file.index());
    UnitId& unit = by_symbol[raw ? key_of(symbol, base_name(source.text(function.file)))
                                 : key_of(source_key, names::without_suffixes(symbol))];
    if (!unit && out_of_line[id] == 0 && !raw) unit = by_definition[key_of(source_key, function.line)];
    if (!unit) unit = units.add({.function = id, .out_of_line = out_of_line[id] != 0});
    if (has_inlined) by_definition[key_of(source_key, function.line)] = unit;
    unit_of[id] = unit;

    MergedFunction& merged = units[unit];
    if (work[id] > work[merged.function]) merged.function = id;
    add_to(merged.self, costs.self()[id]);
    add_to(merged.work, out_of_line[id] != 0 ? work[id] : costs.self()[id]);
    if (counts_calls()) add_to(merged.calls, costs.calls()[id]);
  };
  for (const char wanted : {'\1', '\0'}) {
    for (const FunctionId id : source.functions.ids()) {
      if (out_of_line[id] == wanted) place(id);
    }
  }
  // A call from one clone to another is no new call of the function.
  for (const profile::StackId id : source.stack_calls.ids()) {
    const profile::Stack& stack = source.stacks[id];
    const FunctionId caller = stack.parent ? source.stacks[stack.parent].function : stack.function;
    if (caller != stack.function && unit_of[caller] == unit_of[stack.function]) {
      units[unit_of[caller]].calls = checked_sub(units[unit_of[caller]].calls, source.stack_calls[id]);
    }
  }
}

IndexedProfile::Adjacency IndexedProfile::link(const std::vector<analysis::Call>& calls, Towards towards) const {
  const bool upwards = towards == Towards::kCallers;
  const auto ends = [&](const analysis::Call& call) {
    return std::pair(unit_of[upwards ? call.callee : call.caller], unit_of[upwards ? call.caller : call.callee]);
  };
  Adjacency adjacency{.starts = std::vector<uint32_t>(units.size() + 1)};
  for (const analysis::Call& call : calls) {
    if (const auto [from, to] = ends(call); from != to) ++adjacency.starts[from.index()];
  }
  std::partial_sum(adjacency.starts.begin(), adjacency.starts.end(), adjacency.starts.begin());
  adjacency.neighbours.resize(adjacency.starts.back());
  for (const analysis::Call& call : calls) {
    if (const auto [from, to] = ends(call); from != to) {
      adjacency.neighbours[--adjacency.starts[from.index()]] = {to, call.inclusive};
    }
  }
  return adjacency;
}

}  // namespace whyslow::diff
