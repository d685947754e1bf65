#include "results/file_entries.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace whyslow::results {
namespace {

using formats::Measurement;
using formats::ResultFile;
using FileEntries = std::map<std::string, FileEntry>;

FileEntries entries_in(const ResultFile& file) {
  FileEntries entries;
  for (const Measurement& one : file.measurements) entries[one.benchmark].values.push_back(&one);
  for (const auto& [name, cause] : file.failures) entries[name].failure = &cause;
  for (const auto& [name, steady] : file.steady_exits) entries[name].steady_exit = &steady;
  for (const auto& [name, reason] : file.passed_over) entries[name].passed_over = &reason;
  for (const std::string& name : file.left_over) entries[name].left_over = true;
  for (auto& [name, entry] : entries) entry.name = name;
  return entries;
}

EntryPairs pair_by_name(const ResultFile& base, const ResultFile& candidate) {
  FileEntries before = entries_in(base);
  FileEntries after = entries_in(candidate);
  // Two runs of one command each, as in `hyperfine ./old` and `hyperfine ./new`, are meant to be compared.
  const bool names_are_loose = base.nameless || candidate.nameless || base.format == "hyperfine";
  if (names_are_loose && before.size() == 1 && after.size() == 1)
    return {{after.begin()->first, {before.begin()->second, after.begin()->second}}};
  EntryPairs pairs;
  for (auto& [name, entry] : before) pairs[name].base = std::move(entry);
  for (auto& [name, entry] : after) pairs[name].candidate = std::move(entry);
  std::erase_if(pairs, [](const auto& named) { return !named.second.base.ran() && !named.second.candidate.ran(); });
  return pairs;
}

// A status that both sides always give is the command's answer, and no failure.
void accept_steady_exits(EntryPairs& pairs, Warnings& warnings) {
  for (auto& [name, pair] : pairs) {
    const formats::SteadyExit* before = pair.base.steady_exit;
    const formats::SteadyExit* after = pair.candidate.steady_exit;
    if (before == nullptr || after == nullptr || before->status != after->status) continue;
    for (FileEntry* entry : {&pair.base, &pair.candidate}) {
      entry->failure = nullptr;
      for (const Measurement& one : entry->steady_exit->measurements) entry->values.push_back(&one);
    }
    warnings.add(WarningCode::kBenchmarkFailed,
                 fmt::format("{} exits with status {} in every run of both sides, so its times are compared.", name,
                             after->status));
  }
}

// A copy of a folder loses its dates, but two runs never agree in so many digits.
bool is_one_run(const EntryPair& pair) {
  if (pair.base.values.empty() || pair.candidate.values.empty()) return false;
  const Measurement& before = *pair.base.values[0];
  const Measurement& after = *pair.candidate.values[0];
  constexpr size_t kManyDigits = 12;
  return before.value == after.value && before.standard_error == after.standard_error &&
         fmt::formatted_size("{}", after.standard_error.value_or(0)) >= kManyDigits;
}

void find_left_overs(EntryPairs& pairs, Warnings& warnings) {
  if (std::ranges::all_of(pairs, is_one_run, &EntryPairs::value_type::second)) {
    warnings.add(WarningCode::kNothingDiffers,
                 "Both folders hold the very same run. Run the benchmarks again for one.");
    return;
  }
  for (auto& [name, pair] : pairs) {
    if (is_one_run(pair)) pair.candidate = {.left_over = true};
  }
}

}  // namespace

const Measurement* FileEntry::find(std::string_view event) const {
  const auto found = std::ranges::find(values, event, &Measurement::event);
  return found == values.end() ? nullptr : *found;
}

std::string FileEntry::events() const {
  std::vector<std::string> names;
  names.reserve(values.size());
  for (const Measurement* value : values) names.push_back(fmt::format("{} ({})", value->event, value->unit));
  return join(names, ", ");
}

EntryPairs pair_entries(const ResultFile& base, const ResultFile& candidate, Warnings& warnings) {
  EntryPairs pairs = pair_by_name(base, candidate);
  accept_steady_exits(pairs, warnings);
  if (base.accumulates && candidate.accumulates) find_left_overs(pairs, warnings);
  return pairs;
}

}  // namespace whyslow::results
