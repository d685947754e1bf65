#include "results/file_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "base/text.h"
#include "results/file_entries.h"
#include "stats/welch.h"

namespace whyslow::results {
namespace {

using formats::Measurement;
using formats::ResultFile;

void warn_of_differences(const ResultFile& base, const ResultFile& candidate, Warnings& warnings) {
  if (base.format != candidate.format) {
    warnings.add(WarningCode::kMeasuredDifferently,
                 fmt::format("The base is from {} and the candidate from {}, which measure differently.", base.format,
                             candidate.format));
  }
  for (const auto& [key, value] : base.machine) {
    const auto other = candidate.machine.find(key);
    if (other == candidate.machine.end() || other->second == value) continue;
    warnings.add(
        WarningCode::kMeasuredDifferently,
        fmt::format("The runs differ in {} ({} and {}), which may explain a change.", key, value, other->second));
  }
}

std::vector<std::string> events_on(const EntryPairs& pairs, FileEntry EntryPair::* side, const ResultFile& file) {
  std::vector<std::string> events;
  const auto add = [&events](const Measurement& one) {
    if (std::ranges::count(events, one.event) == 0) events.push_back(one.event);
  };
  std::ranges::for_each(file.measurements, add);
  for (const auto& [name, pair] : pairs) {
    for (const Measurement* one : (pair.*side).values) add(*one);
  }
  return events;
}

// The base's name for the event, after setting the comparison's.
std::string choose_event(const ResultFile& base, const ResultFile& candidate, const EntryPairs& pairs,
                         const std::string& wanted, FileComparison& comparison) {
  const std::vector<std::string> before = events_on(pairs, &EntryPair::base, base);
  const std::vector<std::string> after = events_on(pairs, &EntryPair::candidate, candidate);
  // Where every benchmark of one side failed, it has no events.
  std::vector<std::string> common = before.empty() ? after : before;
  // A column that lost all its values stays, so that the next one does not pass in its place.
  std::erase_if(common, [&](const std::string& event) {
    return !after.empty() && std::ranges::count(after, event) + std::ranges::count(candidate.columns, event) == 0;
  });
  if (common.empty() && wanted.empty() && before.size() == 1 && after.size() == 1 && base.format == "csv" &&
      candidate.format == "csv" && base.measurements[0].unit == candidate.measurements[0].unit) {
    comparison.warnings.add(WarningCode::kAmbiguousInput,
                            fmt::format("The base's column is {}, and the candidate's is {}.", before[0], after[0]));
    comparison.event = after[0];
    return before[0];
  }
  if (common.empty() && !before.empty()) {
    throw input_error(fmt::format("the files have no event in common: the base has {}; the candidate has {}",
                                  join(before, ", "), join(after, ", ")),
                      "Compare two files of one tool.");
  }
  const auto chosen =
      wanted.empty() ? common.begin() : std::ranges::find(common, wanted == "Ir" ? "instructions" : wanted);
  if (chosen == common.end() && !common.empty()) {
    throw input_error(fmt::format("the files do not both have an event named {}", wanted),
                      fmt::format("Give --event one of: {}.", join(common, ", ")));
  }
  if (wanted.empty() && !before.empty() && *chosen != before[0]) {
    comparison.warnings.add(WarningCode::kMeasuredDifferently,
                            fmt::format("The candidate has no {}, so {} is compared.", before[0], *chosen));
  }
  if (chosen != common.end()) comparison.event = *chosen;
  std::erase(common, comparison.event);
  comparison.other_events = std::move(common);
  return comparison.event;
}

// The event to compare, by each side's name for it.
struct EventChoice {
  std::string in_base;
  std::string in_candidate;
  bool was_asked_for = false;
};

std::pair<const Measurement*, const Measurement*> values_to_compare(const EntryPair& pair, const EventChoice& event) {
  const Measurement* before = pair.base.find(event.in_base);
  const Measurement* after = pair.candidate.find(event.in_candidate);
  if (before != nullptr || event.was_asked_for) return {before, after};
  for (const Measurement* own : pair.base.values) {
    if (const Measurement* other = pair.candidate.find(own->event)) return {own, other};
  }
  if (!pair.base.values.empty()) return {pair.base.values[0], nullptr};
  return {nullptr, after != nullptr || pair.candidate.values.empty() ? after : pair.candidate.values[0]};
}

std::pair<Unjudged, std::string> why_unjudged(const EntryPair& pair, const ComparedBenchmark& row) {
  using enum Unjudged;
  const auto& [base, candidate] = pair;
  if (candidate.failure != nullptr) return {kFailed, "failed in the candidate: " + *candidate.failure};
  if (!candidate.ran() && candidate.passed_over != nullptr)
    return {kNoCandidate, "no value in the candidate: " + *candidate.passed_over};
  if (!candidate.ran())
    return {kRemoved, candidate.left_over ? "not in the candidate's last run" : "not in the candidate"};
  if (base.failure != nullptr) return {kNoBase, "failed in the base: " + *base.failure};
  if (!base.ran() && base.passed_over != nullptr) return {kNoBase, "no value in the base: " + *base.passed_over};
  if (!base.ran()) return {kAdded, base.left_over ? "not in the base's last run" : "not in the base"};
  if (row.base && row.candidate) return {kNo, ""};
  if (row.base) return {kNoCandidate, fmt::format("no {} in the candidate, only {}", row.event, candidate.events())};
  if (row.candidate) return {kNoBase, fmt::format("no {} in the base, only {}", row.event, base.events())};
  return {kNoSuchEvent, fmt::format("no {} on either side, only {}", row.event, candidate.events())};
}

ComparedBenchmark compare_entries(const std::string& name, const EntryPair& pair, const EventChoice& event) {
  auto [before, after] = values_to_compare(pair, event);
  if (pair.candidate.failure != nullptr || (before != nullptr && after != nullptr && before->unit != after->unit))
    after = nullptr;
  if (pair.base.failure != nullptr) before = nullptr;
  ComparedBenchmark row{.name = name, .base_name = pair.base.name, .event = event.in_candidate};
  if (const Measurement* shown = after != nullptr ? after : before) {
    if (shown->event != event.in_base) row.event = shown->event;
    row.unit = shown->unit;
  }
  if (before != nullptr) row.base = before->value;
  if (after != nullptr) row.candidate = after->value;
  if (before != nullptr && after != nullptr && before->standard_error && after->standard_error)
    row.error =
        stats::margin_of_difference({*before->standard_error, before->runs}, {*after->standard_error, after->runs});
  std::tie(row.unjudged, row.reason) = why_unjudged(pair, row);
  if (pair.candidate.failure != nullptr) row.failure = *pair.candidate.failure;
  if (row.unjudged == Unjudged::kAdded) row.base_name.clear();
  return row;
}

// Many programs write no last line end, so only a value that lost a digit's worth is suspect.
void warn_of_lost_digits(const ComparedBenchmark& row, const ResultFile& base, const ResultFile& candidate,
                         Warnings& warnings) {
  constexpr double kLostDigit = 5;
  if (!row.base || !row.candidate) return;
  const bool in_base = row.base_name == base.unterminated && *row.base * kLostDigit < *row.candidate;
  if (!in_base && (row.name != candidate.unterminated || *row.candidate * kLostDigit >= *row.base)) return;
  warnings.add(WarningCode::kCutOff,
               fmt::format("The {} ends in the value of {}, with no line end, so it may be cut off inside that number.",
                           in_base ? "base" : "candidate", row.name));
}

}  // namespace

std::optional<double> ComparedBenchmark::delta() const {
  if (unjudged != Unjudged::kNo && unjudged != Unjudged::kAdded && unjudged != Unjudged::kRemoved) return std::nullopt;
  return base || candidate ? std::optional(candidate.value_or(0) - base.value_or(0)) : std::nullopt;
}

std::optional<double> ComparedBenchmark::change() const {
  if (!base || !candidate || (*base == 0 && *candidate != 0)) return std::nullopt;
  return *base == 0 ? 0 : (*candidate - *base) / *base;
}

bool ComparedBenchmark::is_within_error() const {
  return error && base != candidate && std::abs(delta().value_or(0)) <= *error;
}

bool ComparedBenchmark::grew_by_more_than(double fraction) const {
  // A change of exactly the limit passes, however the values were rounded in binary.
  constexpr double kRounding = 1e-12;
  return base && candidate && *candidate > *base && *candidate - *base > (fraction + kRounding) * *base;
}

FileComparison compare_files(const ResultFile& base, const ResultFile& candidate, const std::string& event) {
  FileComparison comparison{.warnings = base.warnings};
  comparison.warnings.add_all(candidate.warnings);
  const EntryPairs pairs = pair_entries(base, candidate, comparison.warnings);
  const std::string base_event = choose_event(base, candidate, pairs, event, comparison);
  warn_of_differences(base, candidate, comparison.warnings);

  const EventChoice choice{base_event, comparison.event, !event.empty()};
  for (const auto& [name, pair] : pairs) {
    const ComparedBenchmark& row = comparison.rows.emplace_back(compare_entries(name, pair, choice));
    if (row.event == comparison.event && (comparison.unit.empty() || row.change()) && !row.unit.empty())
      comparison.unit = row.unit;
    if (pair.base.failure != nullptr)
      comparison.warnings.add(WarningCode::kBenchmarkFailed,
                              fmt::format("{} failed in the base: {}", name, *pair.base.failure));
    if (pair.candidate.failure != nullptr)
      comparison.warnings.add(WarningCode::kBenchmarkFailed, fmt::format("{} {}", name, row.reason));
    warn_of_lost_digits(row, base, candidate, comparison.warnings);
  }
  std::ranges::stable_sort(comparison.rows, std::greater(),
                           [](const ComparedBenchmark& row) { return std::abs(row.delta().value_or(0)); });
  return comparison;
}

}  // namespace whyslow::results
