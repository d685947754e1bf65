#include "formats/common/sample_quality.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/checked.h"
#include "base/numbers.h"
#include "profile/events.h"
#include "profile/metadata.h"

namespace whyslow::formats {
namespace {

// Every program takes a few samples in the loader, or in the middle of an exec.
constexpr double kShareWorthAWarning = 0.02;

void report_causes(const SamplesByCause& causes, int64_t samples, const char* key, WarningCode code,
                   std::string_view what, profile::Profile& profile) {
  int64_t affected = 0;
  std::vector<std::pair<std::string, int64_t>> ranked(causes.begin(), causes.end());
  for (const auto& [cause, count] : ranked) add_to(affected, count);
  profile.metadata[key] = std::to_string(affected);
  const double share = static_cast<double>(affected) / static_cast<double>(std::max<int64_t>(samples, 1));
  if (share < kShareWorthAWarning) return;

  std::ranges::stable_sort(ranked, std::greater(), &std::pair<std::string, int64_t>::second);
  std::string warning = fmt::format("{} of the samples {}.", format_percent(share), what);
  constexpr size_t kMostCauses = 3;
  for (size_t i = 0; i < std::min(ranked.size(), kMostCauses) && (i == 0 || ranked[i].second >= affected / 10); ++i) {
    if (ranked[i].second > 0) warning += " " + ranked[i].first;
  }
  profile.warnings.add(code, std::move(warning));
}

}  // namespace

void report_quality(const SampleQuality& quality, profile::Profile& profile) {
  const int64_t samples = profile.totals[profile.find_event(profile::events::kSamples)];
  if (quality.lost) profile.metadata[profile::metadata::kLostSamples] = std::to_string(*quality.lost);
  if (const int64_t lost = quality.lost.value_or(0); lost > 0) {
    const double share = static_cast<double>(lost) / (static_cast<double>(lost) + static_cast<double>(samples));
    profile.warnings.add(
        WarningCode::kLostSamples,
        fmt::format("{} lost, {} of all, so costs are too low: they came faster than perf could store them. Lower the "
                    "frequency, "
                    "use frame pointers and not DWARF, or give perf a larger buffer (`ulimit -l`, `perf record -m`).",
                    count_of(lost, "sample was", "samples were"), format_percent(share)));
  }
  if (quality.broken_stacks) {
    report_causes(*quality.broken_stacks, samples, profile::metadata::kBrokenStacks, WarningCode::kBrokenStacks,
                  "have a broken stack: their own function is right, but callers are missing", profile);
  }
  if (quality.unknown_symbols) {
    report_causes(*quality.unknown_symbols, samples, profile::metadata::kUnknownSymbols, WarningCode::kUnknownSymbols,
                  "are in code with unknown symbols", profile);
  }
}

void report_quality(const SampleQuality& quality, profile::Builder& builder) {
  profile::Profile report;
  report.events = builder.peek().events;
  report.totals = builder.peek().totals;
  report_quality(quality, report);
  for (const auto& [key, value] : report.metadata) builder.set_metadata(key, value);
  builder.warn(report.warnings);
}

void SampleQuality::add(const SampleQuality& other) {
  if (other.lost) lost = checked_add(lost.value_or(0), *other.lost);
  for (const auto kind : {&SampleQuality::broken_stacks, &SampleQuality::unknown_symbols}) {
    if (!(other.*kind)) continue;
    SamplesByCause& causes = this->*kind ? *(this->*kind) : (this->*kind).emplace();
    for (const auto& [cause, count] : *(other.*kind)) add_to(causes[cause], count);
  }
}

}  // namespace whyslow::formats
