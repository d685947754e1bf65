#include "results/file_comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace whyslow::results {
namespace {

using formats::Measurement;
using formats::ResultFile;

std::vector<std::string> events_in(const ResultFile& file) {
  std::vector<std::string> events;
  for (const Measurement& measurement : file.measurements) {
    if (std::ranges::find(events, measurement.event) == events.end()) events.push_back(measurement.event);
  }
  return events;
}

// The base's name for the event, after setting the comparison's.
std::string choose_event(const ResultFile& base, const ResultFile& candidate, const std::string& wanted,
                         FileComparison& comparison) {
  const std::vector<std::string> before = events_in(base);
  const std::vector<std::string> after = events_in(candidate);
  // Where every benchmark of one side failed, it has no events.
  std::vector<std::string> common = after.empty() ? before : after;
  if (!before.empty())
    std::erase_if(common, [&before](const std::string& event) { return std::ranges::count(before, event) == 0; });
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
  if (chosen != common.end()) comparison.event = *chosen;
  std::erase(common, comparison.event);
  comparison.other_events = std::move(common);
  return comparison.event;
}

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
  for (const auto& [benchmark, cause] : base.failures)
    warnings.add(WarningCode::kBenchmarkFailed, fmt::format("{} failed in the base: {}", benchmark, cause));
  for (const auto& [benchmark, cause] : candidate.failures) {
    warnings.add(WarningCode::kBenchmarkFailed, fmt::format("{} failed in the candidate: {}", benchmark, cause));
  }
}

}  // namespace

std::optional<double> ComparedBenchmark::change() const {
  if (!base || !candidate || (*base == 0 && *candidate != 0)) return std::nullopt;
  return *base == 0 ? 0 : delta() / *base;
}

bool ComparedBenchmark::is_within_error() const { return error && delta() != 0 && std::abs(delta()) <= *error; }

bool ComparedBenchmark::grew_by_more_than(double fraction) const {
  // A change of exactly the limit passes, however the values were rounded in binary.
  constexpr double kRounding = 1e-12;
  return base && candidate && delta() > 0 && delta() > (fraction + kRounding) * *base;
}

FileComparison compare_files(const ResultFile& base, const ResultFile& candidate, const std::string& event) {
  FileComparison comparison{.warnings = base.warnings};
  comparison.warnings.add_all(candidate.warnings);
  const std::string base_event = choose_event(base, candidate, event, comparison);
  warn_of_differences(base, candidate, comparison.warnings);

  std::map<std::string, const Measurement*> before;
  std::map<std::string, const Measurement*> after;
  for (const Measurement& one : base.measurements) {
    if (one.event == base_event) before[one.benchmark] = &one;
  }
  for (const Measurement& one : candidate.measurements) {
    if (one.event == comparison.event) after[one.benchmark] = &one;
  }
  // Two runs of one command each, as in `hyperfine ./old` and `hyperfine ./new`, are meant to be compared.
  const bool names_are_loose = base.nameless || candidate.nameless || base.format == "hyperfine";
  if (names_are_loose && before.size() == 1 && after.size() == 1)
    before = {{after.begin()->first, before.begin()->second}};

  std::map<std::string, ComparedBenchmark> rows;
  for (const auto& [name, one] : before) {
    rows[name] = {name, one->benchmark, one->value};
    comparison.unit = one->unit;
  }
  for (const auto& [name, one] : after) {
    rows[name].candidate = one->value;
    comparison.unit = one->unit;
    const auto old = before.find(name);
    if (old == before.end() || !old->second->standard_error || !one->standard_error) continue;
    constexpr double kErrorsEitherSide = 1.96;
    rows[name].error = kErrorsEitherSide * std::hypot(*old->second->standard_error, *one->standard_error);
  }
  for (const auto& [name, cause] : candidate.failures) rows[name].failure = cause;
  for (auto& [name, row] : rows) {
    row.name = name;
    comparison.rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(comparison.rows, std::greater(),
                           [](const ComparedBenchmark& row) { return std::abs(row.delta()); });
  return comparison;
}

}  // namespace whyslow::results
