#include "results/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "profile/events.h"

namespace whyslow::results {
namespace {

// A branch has other names on other machines, so its commit speaks for it.
std::string identity_of(const Source& source) {
  if (source.commit.empty()) return source.label;
  return source.working_tree ? fmt::format("the working tree {:.12} on {}", source.tree, source.commit) : source.commit;
}

std::string sides_of(const Results& results) {
  return (results.base ? identity_of(*results.base) + " -> " : "") + identity_of(results.candidate);
}

void check_same_run(const Part& first, const Part& other) {
  const Results& ours = first.results;
  const Results& theirs = other.results;
  if (sides_of(ours) != sides_of(theirs)) {
    throw measurement_error(
        fmt::format("{} is from other commits than {}", other.folder, first.folder),
        "Measure every shard on the same commits. Name them, so that a branch cannot move in between.",
        fmt::format("{}: {}\n{}: {}", first.folder, sides_of(ours), other.folder, sides_of(theirs)));
  }
  const auto count = [](const Results& results) { return results.shard ? results.shard->count : 0; };
  if (count(ours) != count(theirs) || ours.suite != theirs.suite) {
    throw measurement_error(
        fmt::format("{} and {} are not shards of one suite", first.folder, other.folder),
        "Give every shard the same N in --shard I/N, the same configuration and the same --filter.");
  }
}

void check_no_overlap(const std::vector<Part>& parts) {
  std::map<std::string, const Part*> owners;
  for (const Part& part : parts) {
    const auto claim = [&](const std::string& what) {
      const Part* owner = owners.try_emplace(what, &part).first->second;
      if (owner == &part) return;
      throw measurement_error(fmt::format("{} and {} both hold {}", owner->folder, part.folder, what),
                              "Give each part of the suite once.");
    };
    if (part.results.shard) claim("shard " + part.results.shard->title());
    for (const Result& result : part.results.results) claim("the benchmark " + result.benchmark);
  }
}

void add_failure(Results& merged, const std::string& benchmark, Failure failure) {
  merged.benchmarks.push_back({.benchmark = benchmark, .verdict = Verdict::kFailed});
  merged.results.push_back(
      {.benchmark = benchmark, .event = std::string(profile::events::kInstructions), .failure = std::move(failure)});
}

// Whatever is not there was not measured, and must not pass.
void fail_what_is_missing(const std::vector<Part>& parts, Results& merged) {
  std::set<std::string> present;
  for (const Result& result : merged.results) present.insert(result.benchmark);
  for (Shard shard{1, merged.shard->count}; shard.index <= shard.count; ++shard.index) {
    const bool given =
        std::ranges::any_of(parts, [&](const Part& part) { return part.results.shard->index == shard.index; });
    std::vector<std::string> names;
    std::ranges::copy_if(merged.suite, std::back_inserter(names),
                         [&](const std::string& name) { return shard.holds(name) && !present.contains(name); });
    if (!given && names.empty()) names.push_back("shard " + shard.title());
    for (const std::string& name : names) {
      add_failure(merged, name,
                  {fmt::format("shard {} is {}", shard.title(), given ? "incomplete" : "missing"),
                   fmt::format("Run it with --shard {} --out DIR, and give that folder too.", shard.title())});
    }
  }
}

// Folders of one benchmark each are the jobs of one suite.
void fail_missing_jobs(const std::vector<Part>& parts, Results& merged) {
  std::set<std::string> missing;
  for (const Part& part : parts) {
    if (part.results.filtered_out.empty()) return;
    missing.insert(part.results.filtered_out.begin(), part.results.filtered_out.end());
  }
  for (const Result& result : merged.results) missing.erase(result.benchmark);
  for (const std::string& name : missing)
    add_failure(merged, name,
                {"its job's folder is missing", "Run it with --filter and --out DIR, and give that folder too."});
}

void restore_suite_order(Results& merged) {
  std::map<std::string, size_t> places;
  for (const std::string& name : merged.suite) places.emplace(name, places.size());
  const auto place = [&](const auto& one) {
    const auto found = places.find(one.benchmark);
    return found == places.end() ? places.size() : found->second;
  };
  std::ranges::stable_sort(merged.results, {}, place);
  std::ranges::stable_sort(merged.benchmarks, {}, place);
}

}  // namespace

Results merge(std::vector<Part> parts) {
  for (const Part& part : parts) check_same_run(parts.front(), part);
  check_no_overlap(parts);
  if (parts.size() == 1 && !parts.front().results.shard) return std::move(parts.front().results);
  std::ranges::stable_sort(parts, {}, [](const Part& part) { return part.results.shard.value_or(Shard()).index; });
  const Results& first = parts.front().results;
  Results merged{.base = first.base,
                 .candidate = first.candidate,
                 .engine = first.engine,
                 .shard = first.shard,
                 .suite = first.suite,
                 .rules = first.rules};

  for (Part& part : parts) {
    merged.seconds = std::max(merged.seconds, part.results.seconds);
    merged.strict |= part.results.strict;
    if (merged.engine == kNoEngine) merged.engine = part.results.engine;
    std::ranges::move(part.results.results, std::back_inserter(merged.results));
    std::ranges::move(part.results.benchmarks, std::back_inserter(merged.benchmarks));
    merged.warnings.add_all(part.results.warnings);
  }
  if (merged.shard) fail_what_is_missing(parts, merged);
  fail_missing_jobs(parts, merged);
  restore_suite_order(merged);
  merged.shard.reset();
  merged.suite.clear();
  return merged;
}

}  // namespace whyslow::results
