#include "diff/compare_profiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "base/checked.h"
#include "base/error.h"
#include "base/text.h"
#include "diff/cancel/inlined_frames.h"
#include "diff/cancel/moved_cost.h"
#include "diff/cancel/sampling_error.h"
#include "diff/caveats.h"
#include "diff/scaling.h"
#include "diff/views/function_rows.h"
#include "diff/views/line_rows.h"
#include "diff/views/sample_rows.h"
#include "diff/views/source_view.h"
#include "names/demangle.h"
#include "profile/builder.h"

namespace whyslow::diff {
namespace {

using profile::Profile;
using By = analysis::View::By;

std::string event_names(const Profile& profile) {
  std::vector<std::string> names;
  for (const profile::Event& event : profile.events) names.push_back(event.name);
  return join(names, ", ");
}

// perf adds what it could or could not do to an event's name: cycles:ppp, cycles:u.
std::string_view without_modifiers(std::string_view event) {
  const size_t colon = event.rfind(':');
  const bool modified =
      colon != std::string_view::npos && event.find_first_not_of("ukhGHpPI", colon + 1) == std::string_view::npos;
  return modified ? event.substr(0, colon) : event;
}

// Its name on each side.
std::array<std::string, 2> common_event(const Profile& base, const Profile& candidate, const std::string& wanted) {
  const profile::Event& ours = base.events[base.default_event];
  const profile::Event& theirs = candidate.events[candidate.default_event];
  std::vector<std::string> choices{wanted};
  if (wanted.empty()) {
    if (ours.period > 0 && without_modifiers(ours.name) == without_modifiers(theirs.name))
      return {ours.name, theirs.name};
    choices = {theirs.name, ours.name};
    for (const profile::Event& event : candidate.events) choices.push_back(event.name);
  }
  for (const std::string& name : choices) {
    if (base.find_event(name) && candidate.find_event(name)) return {name, name};
  }
  throw input_error(wanted.empty() ? "the profiles have no event in common"
                                   : fmt::format("the event `{}` is not in both profiles", wanted),
                    fmt::format("The base has {}; the candidate has {}. Measure both in the same way.",
                                event_names(base), event_names(candidate)));
}

void check_comparable(const Sides& sides) {
  const auto unit = [&](size_t side) { return sides[side].profile().events[sides[side].costs.event()].unit; };
  if (unit(kBase) != unit(kCandidate) && unit(kBase) != "count" && unit(kCandidate) != "count") {
    throw input_error(fmt::format("the base counts in {} and the candidate in {}", unit(kBase), unit(kCandidate)),
                      "Measure both in the same way.");
  }
  if (sides[kBase].profile().traits.deltas_only != sides[kCandidate].profile().traits.deltas_only) {
    throw input_error("one of the files already holds differences", "Give `whyslow diff` that file alone.");
  }
}

void add_remainder(Diff& diff) {
  int64_t explained = 0;
  for (const Row& row : diff.rows) add_to(explained, row.cost.delta());
  const int64_t rest = checked_sub(diff.total.delta(), explained);
  if (rest == 0) return;
  Row row{.name = std::string(analysis::kRemainderName),
          .cost = rest > 0 ? CostPair{0, rest} : CostPair{checked_sub(0, rest), 0},
          .match = Match::kRemainder,
          .reason = "in the totals, but in no row of one of the files"};
  const auto place = diff.view.histogram ? diff.rows.end() : std::ranges::upper_bound(diff.rows, row, comes_before);
  diff.rows.insert(place, std::move(row));
}

std::string without_numbers(std::string text) {
  std::erase_if(text, [](char letter) { return letter >= '0' && letter <= '9'; });
  return text;
}

void add_warnings(Diff& diff, const Profile& base, const Profile& candidate, const Options& options) {
  for (const std::string& warning : candidate.warnings) diff.warnings.push_back(warning);
  for (const std::string& warning : base.warnings) {
    // Shares of samples never repeat exactly.
    const auto says_the_same = [&](const std::string& other) {
      return diff.sampling ? without_numbers(other) == without_numbers(warning) : other == warning;
    };
    if (std::ranges::none_of(candidate.warnings, says_the_same)) diff.warnings.push_back("In the base: " + warning);
  }
  std::ranges::copy(differences_in_setting(base, candidate), std::back_inserter(diff.warnings));
  if (diff.sampling && !options.normalize)
    std::ranges::copy(differences_in_sampling(base, candidate, diff.event), std::back_inserter(diff.warnings));
  for (std::string advice :
       {debug_information_advice(diff, candidate, options.build_command), bulk_copy_advice(diff, candidate)}) {
    if (!advice.empty()) diff.warnings.push_back(std::move(advice));
  }
}

// Without matching, two rows may differ only in what a short name leaves out.
void spell_out_namesakes(Matching& matching) {
  HashMap<std::string_view, std::vector<GroupId>, std::hash<std::string_view>> by_name;
  for (const GroupId group : matching.groups.ids()) {
    if (matching.runs_on(kBase, group) || matching.runs_on(kCandidate, group))
      by_name[matching.name(group)].push_back(group);
  }
  for (const auto& [name, groups] : by_name) {
    for (const GroupId group : groups.size() > 1 ? std::span(groups) : std::span<const GroupId>()) {
      const size_t side = matching.shown_side(group);
      const std::string_view symbol = matching.sides[side].symbol(matching.groups[group].units[side]);
      // Demangling drops the hash, which is all that tells such Rust symbols apart.
      matching.groups[group].spelling = names::is_legacy_rust(symbol) ? std::string(symbol) : names::demangle(symbol);
    }
  }
}

Diff compare_events(const Profile& base, const Profile& candidate, const std::array<std::string, 2>& events,
                    const Options& options) {
  const std::string& event = events[kCandidate];
  auto base_side =
      std::async(std::launch::async, [&] { return Side(base, base.find_event(events[kBase]), options.raw); });
  Side candidate_side(candidate, candidate.find_event(event), options.raw);
  Sides sides{base_side.get(), std::move(candidate_side)};
  check_comparable(sides);
  Matching matching = match_functions(sides, options.rules, options.raw);
  if (options.raw) spell_out_namesakes(matching);

  const profile::Event& measured = candidate.events[candidate.find_event(event)];
  Diff diff{.event = measured.name,
            .unit = measured.unit,
            .total = {sides[kBase].costs.total(), sides[kCandidate].costs.total()},
            .deltas_only = candidate.traits.deltas_only,
            .view = options.view};
  Ledger ledger(matching);
  if (options.repeats != nullptr) diff.noise = mark_noise(ledger, *options.repeats);
  if (options.judged != nullptr && options.judged->noise) diff.noise = recall_noise(ledger, *options.judged);
  const auto sampling = SamplingError::of(ledger, options.pooled_runs, options.judged, options.normalize);
  if (sampling) {
    diff.sampling = {.error = options.normalize ? 0 : sampling->error_of(diff.total)};
    sampling->mark(ledger);
  }
  LineMap lines(matching, options.raw, options.finder);
  if (!options.raw && !diff.deltas_only) {
    cancel_named_inlining(ledger);
    cancel_moved_cost(ledger);
    blame_inlined_functions(ledger, lines);
    diff.moves = list_moves(ledger);
    if (sampling) sampling->mark(ledger);
  }

  if (options.view.by == By::kFunction) diff.rows = rows_by_function(ledger, lines);
  if (options.view.by == By::kLine) diff.rows = rows_by_line(ledger, lines);
  add_sample_views(ledger, diff);
  if (sampling && options.view.by != By::kFunction) sampling->mark(diff.rows);
  if (options.view.by != By::kFunction && !options.view.histogram) std::ranges::sort(diff.rows, comes_before);
  if (options.annotate) diff.sources = annotate(ledger, lines, diff.warnings);
  add_remainder(diff);
  add_warnings(diff, base, candidate, options);
  if (options.inspect) options.inspect(ledger, lines, diff);
  return diff;
}

}  // namespace

Diff compare_profiles(const Profile& base, const Profile& candidate, const Options& options) {
  const auto events = common_event(base, candidate, options.event);
  const CostPair totals{base.totals[base.find_event(events[kBase])],
                        candidate.totals[candidate.find_event(events[kCandidate])]};
  if (options.normalize) {
    if (totals.base <= 0 || totals.candidate <= 0 || candidate.traits.deltas_only) {
      throw input_error("--normalize compares shares, and a side has no total to take them of", "Leave it out.");
    }
    Diff diff = compare_events(base, with_total(candidate, events[kCandidate], totals.base), events, options);
    diff.sampling = {.scale = static_cast<double>(totals.base) / static_cast<double>(totals.candidate)};
    return diff;
  }
  const bool recalled = options.judged != nullptr && options.judged->sampling;
  const CostPair wanted = recalled ? options.judged->total : options.totals.value_or(totals);
  if (wanted == totals) return compare_events(base, candidate, events, options);
  return compare_events(with_total(base, events[kBase], wanted.base),
                        with_total(candidate, events[kCandidate], wanted.candidate), events, options);
}

std::pair<Profile, Profile> split_deltas(const Profile& deltas) {
  const auto half = [&](int sign) {
    profile::Builder builder;
    builder.traits() = deltas.traits;
    builder.traits().shape = profile::Shape::kFlat;
    for (const std::string& warning : deltas.warnings) builder.warn(warning);
    for (const profile::EventId event : deltas.events.ids()) {
      builder.event(deltas.events[event].name, deltas.events[event].unit);
      const analysis::Costs costs(deltas, event);
      for (const profile::FunctionId id : costs.self().ids()) {
        if (checked_mul(costs.self()[id], sign) <= 0) continue;
        const profile::Function& function = deltas.functions[id];
        const profile::FunctionId copy = builder.function({.name = builder.string(deltas.name(id)),
                                                           .symbol = builder.string(deltas.text(function.symbol)),
                                                           .object = builder.object(deltas.object_path(id)),
                                                           .file = builder.string(deltas.text(function.file))});
        builder.add_sample({builder.stack({}, copy), {}}, event, costs.self()[id] * sign);
      }
      builder.add_unattributed(event, std::max<int64_t>(0, checked_mul(deltas.unattributed[event], sign)));
    }
    builder.set_default_event(deltas.default_event);
    return std::move(builder).finish();
  };
  return {half(-1), half(1)};
}

}  // namespace whyslow::diff
