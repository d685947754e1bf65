#include "archive/pages.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>

#include "base/text.h"
#include "report/html/page.h"
#include "sys/files.h"
#include "sys/interrupt.h"
#include "sys/parallel.h"

namespace whyslow::archive {
namespace {

// A page is passed on, so another tool's profile must not be able to pull just any file into it.
std::optional<std::string> source_on_disk(const diff::SourceFile& file) {
  constexpr std::string_view kSourceEndings =
      " .c .cc .cpp .cxx .c++ .C .h .hh .hpp .hxx .inc .inl .ipp .tcc .rs .s .S .asm .go .zig .d .f .f90 .F90 .adb "
      ".ads .swift .m .mm .cu .pas ";
  const bool is_source = contains(kSourceEndings, fmt::format(" {} ", sys::Path(file.relative).extension().string()));
  return is_source || file.line_hashes() != nullptr
             ? diff::find_source(file.profile, file.file, diff::Quotable::kNotIgnored)
             : std::nullopt;
}

// `describe` gives an event's detail. A failure stops the page only for the first event, which was asked for.
std::string page_of_events(results::Results results, const std::string& caveat, const profile::Profile& profile,
                           const diff::Detail& first, const std::function<diff::Detail(const std::string&)>& describe) {
  std::vector<std::string> details;
  const auto add = [&](const diff::Detail& detail) {
    const diff::Diff& diff = detail.diff;
    results.results.push_back({.benchmark = results.candidate.label,
                               .event = diff.event,
                               .unit = diff.unit,
                               .base = detail.paired ? std::optional(diff.total.base) : std::nullopt,
                               .candidate = diff.total.candidate,
                               .verdict = results::Verdict::kMeasured,
                               .diff = detail.paired ? std::optional(diff) : std::nullopt});
    details.push_back(report::pack_detail(detail));
  };
  if (!caveat.empty()) results.warnings.add(WarningCode::kLeftOut, caveat);
  add(first);
  for (const profile::Event& event : profile.events) {
    try {
      if (event.name != first.diff.event) add(describe(event.name));
    } catch (const Error& error) {
      results.warnings.add(WarningCode::kLeftOut,
                           fmt::format("The event {} is left out: {}.", event.name, error.what()));
    }
  }
  return report::render_html(results, details, report::PageKind::kFiles);
}

// The results that share their profiles, those that a reader will look at first before the others.
std::vector<std::vector<size_t>> by_profiles(const std::vector<results::Result>& all) {
  std::map<std::pair<std::string, std::string>, std::vector<size_t>> shared;
  for (size_t i = 0; i < all.size(); ++i) shared[{all[i].base_profile, all[i].candidate_profile}].push_back(i);
  std::vector<std::vector<size_t>> groups;
  groups.reserve(shared.size());
  for (auto& [files, members] : shared) groups.push_back(std::move(members));
  std::ranges::stable_sort(groups, std::greater(), [&](const std::vector<size_t>& members) {
    std::tuple<bool, bool, double> worst;
    for (const size_t i : members) {
      const results::Verdict verdict = all[i].verdict;
      worst = std::max(worst, {verdict == results::Verdict::kRegressed, verdict != results::Verdict::kUnchanged,
                               std::abs(all[i].change().value_or(0))});
    }
    return worst;
  });
  return groups;
}

// The profiles that some results share, read when the first of them asks.
class SavedPair {
 public:
  SavedPair(const ProfileReader& reader, const diff::Rules& rules, const diff::SourceFinder& find)
      : reader_(reader), rules_(rules), find_(find) {}

  std::optional<diff::Detail> detail(const results::Result& result) {
    if (result.candidate_profile.empty() || (result.diff && result.base_profile.empty())) {
      throw input_error("its profiles were not saved", "");
    }
    const profile::Profile& candidate = read(result.candidate_profile);
    if (result.diff)
      return diff::detail_of(read(result.base_profile), candidate,
                             {.event = result.diff->event,
                              .rules = rules_,
                              .totals = result.diff->sampling ? std::optional(result.diff->total) : std::nullopt},
                             find_, diff::EarlierDiff{&*result.diff});
    if (result.base) return std::nullopt;
    // A time is explained by the samples.
    return diff::detail_of(candidate, result.timing ? "" : result.event, find_);
  }

 private:
  const profile::Profile& read(const std::string& name) {
    if (!read_.contains(name)) read_.emplace(name, reader_(name));
    return read_.at(name);
  }

  const ProfileReader& reader_;
  const diff::Rules& rules_;
  const diff::SourceFinder& find_;
  std::map<std::string, profile::Profile> read_;
};

std::string rows_alone(const results::Result& result, std::string_view why) {
  if (!result.diff && result.candidate_profile.empty()) return {};
  diff::Detail detail = diff::detail_of(result.diff.value_or(
      diff::Diff{.event = result.event, .unit = result.unit, .total = {0, result.candidate.value_or(0)}}));
  detail.paired = result.diff.has_value();
  detail.diff.warnings.add(WarningCode::kLeftOut,
                           fmt::format("Stacks, source and the functions that did not change are left out: {}.", why));
  return report::pack_detail(detail);
}

}  // namespace

std::string page_of_profile(const profile::Profile& profile, const std::string& name, std::string_view event,
                            const std::string& caveat) {
  const auto describe = [&](std::string_view which) { return diff::detail_of(profile, which, source_on_disk); };
  return page_of_events({.candidate = {name}}, caveat, profile, describe(event), describe);
}

DiffPage page_of_profiles(const profile::Profile& base, const profile::Profile& candidate,
                          const BySide<std::string>& names, const diff::Options& options, const std::string& caveat) {
  const auto describe = [&](const std::string& event) {
    diff::Options for_event = options;
    for_event.event = event;
    return diff::detail_of(base, candidate, for_event, source_on_disk);
  };
  diff::Detail first = describe(options.event);
  std::string html = page_of_events({.base = results::Source{names[kBase]}, .candidate = {names[kCandidate]}}, caveat,
                                    candidate, first, describe);
  return {std::move(html), std::move(first.diff)};
}

std::vector<std::string> details_of(const results::Results& results, const std::function<PackedDetails()>& open) {
  constexpr size_t kMostBytes = size_t{64} << 20U;
  const std::vector<std::vector<size_t>> groups = by_profiles(results.results);
  std::vector<std::string> details(results.results.size());
  std::atomic<size_t> bytes = 0;
  sys::parallel_for(groups.size(), sys::usable_processors(), [&](size_t group) {
    sys::throw_if_interrupted();
    const PackedDetails packed = open();
    for (const size_t i : groups[group]) {
      const results::Result& result = results.results[i];
      if (result.is_zero()) continue;
      try {
        details[i] =
            bytes < kMostBytes
                ? packed(result)
                : rows_alone(result, "the page is full. `whyslow diff --format html` shows the saved profiles");
      } catch (const Error& error) {
        details[i] = rows_alone(result, error.what());
      }
      bytes += details[i].size();
    }
  });
  return details;
}

PackedDetails details_from_profiles(const ProfileReader& read, const diff::Rules& rules, const diff::SourceFinder& find,
                                    const DetailPacker& pack) {
  return [profiles = std::make_shared<SavedPair>(read, rules, find), pack](const results::Result& result) {
    const std::optional<diff::Detail> detail = profiles->detail(result);
    return detail ? pack(*detail) : "";
  };
}

}  // namespace whyslow::archive
