#include "suite/explain_time.h"

#include <fmt/core.h>

#include <algorithm>

#include "diff/compare_profiles.h"
#include "measure/environment.h"
#include "profile/metadata.h"
#include "run/timer.h"
#include "sys/parallel.h"
#include "verdict/judge.h"

namespace whyslow::suite {
namespace {

using diff::kBase;
using diff::kCandidate;
using verdict::Wanted;

std::vector<std::string> roles_that_want(const BenchmarkState& run, Wanted what) {
  std::vector<std::string> roles;
  for (const config::Role& role : run.task().candidate.roles) {
    const verdict::Evidence evidence = run.evidence_of(role.name);
    if (!evidence.results.empty() && verdict::next_inquiry(evidence) == what) roles.push_back(role.name);
  }
  return roles;
}

const checkout::WorkDir& work_dir_of(const BenchmarkState& run, size_t side) {
  return run.context().builds.tree(side)->work_dir;
}

void take_wall_samples(BenchmarkState& run, const std::vector<std::string>& roles) {
  constexpr int64_t kPlenty = 1000;
  constexpr sys::Seconds kUsualTime{4};
  const bool has_harness = run.task().candidate.harness != config::Harness::kNone;
  std::array<run::TimedRoles, 2> watched;
  for (const std::string& role : roles) {
    RoleState& state = run.roles[role];
    for (const size_t side : diff::kBothSides) {
      // A scope that was timed has been sampled all along.
      if (!state.samplers[side])
        state.samplers[side] = std::make_unique<measure::WallSampler>(has_harness ? state.scopes[side] : std::nullopt);
      watched[side][role] = state.samplers[side].get();
    }
  }
  const auto lacks = [&](size_t side, auto test) {
    return std::ranges::any_of(watched[side], [&](const auto& role) { return test(*role.second); });
  };
  run::Timer timer(run::Harness::Effort::kBrief);
  const sys::Deadline deadline(kUsualTime);
  for (bool wants_more = true; wants_more;) {
    wants_more = false;
    for (const size_t side : diff::kBothSides) {
      const bool has_time = deadline.left()->count() > 0;
      if (!lacks(side,
                 [&](const auto& sampler) { return sampler.runs() == 0 || (has_time && sampler.samples() < kPlenty); }))
        continue;
      run.context().request.progress.status("finding where the time went in " + run.task().candidate.name);
      timer.time(run.definition(side), work_dir_of(run, side), watched[side]);
      wants_more = true;
    }
  }
}

void compare_wall_samples(BenchmarkState& run, const std::string& role) {
  RoleState& state = run.roles[role];
  results::Result& time = *run.find_result(role, results::kTime);
  std::array<profile::Profile, 2> profiles;
  std::array<verdict::SampledTime, 2> sides;
  if (state.samplers[kBase]->samples() + state.samplers[kCandidate]->samples() == 0) return;
  for (const size_t side : diff::kBothSides) {
    const measure::WallSampler& sampler = *state.samplers[side];
    const double nanoseconds = side == kBase ? time.timing->typical_base() : time.timing->typical_candidate();
    measure::WallProfile wall = sampler.profile(nanoseconds);
    sides[side] = {wall.total, std::move(wall.by_function),
                   nanoseconds * sampler.share_running_in(state.moved_code[side])};
    profiles[side] = std::move(wall.profile);
    const checkout::WorkDir& work_dir = work_dir_of(run, side);
    profiles[side].metadata[profile::metadata::kRoot] =
        work_dir.root.empty() ? work_dir.project : measure::real_root(work_dir.root);
    diff::stamp_sources(profiles[side]);
    (side == kBase ? time.base_profile : time.candidate_profile) = run.context().profiles.add_profile(
        time.benchmark, fmt::format("{}{}{}.time", role, role.empty() ? "" : ".", side == kBase ? "base" : "candidate"),
        profiles[side]);
  }
  state.facts.samples.answer = std::move(sides);
  time.diff = diff::compare_profiles(
      profiles[kBase], profiles[kCandidate],
      {.annotate = run.context().request.annotate, .rules = run.context().rules, .build_command = run.build_command()});
  std::ranges::copy(time.diff->warnings, std::back_inserter(run.outcome.warnings));
}

void find_where_time_went(BenchmarkState& run, const std::vector<std::string>& roles) {
  for (const std::string& role : roles) run.roles[role].facts.samples.made = true;
  try {
    take_wall_samples(run, roles);
    for (const std::string& role : roles) compare_wall_samples(run, role);
  } catch (const Error& error) {
    run.outcome.warnings.push_back(
        fmt::format("Samples would show where the time went, but {}. {}", error.what(), error.remedy()));
  }
}

void simulate_both_sides(BenchmarkState& run, const std::vector<std::string>& roles) {
  for (const std::string& role : roles) run.roles[role].facts.misses.made = true;
  try {
    std::array<std::map<std::string, measure::Misses>, 2> misses;
    sys::parallel_for(2, run.may_run_sides_at_once() ? 2 : 1, [&](size_t side) {
      misses[side] = run.context().scheduler.simulate_misses(run.definition(side), work_dir_of(run, side));
    });
    for (const std::string& role : roles) {
      const measure::Misses& before = misses[kBase][role];
      const measure::Misses& after = misses[kCandidate][role];
      run.roles[role].facts.misses.answer = {after.first_level - before.first_level,
                                             after.last_level - before.last_level, after.branches - before.branches};
    }
  } catch (const Error& error) {
    run.outcome.warnings.push_back(fmt::format("A simulation would show whether placement moved the time, but {}. {}",
                                               error.what(), error.remedy()));
  }
}

}  // namespace

void explain_time(BenchmarkState& run) {
  if (run.failure() || !run.runs(kBase)) return;
  if (const auto roles = roles_that_want(run, Wanted::kSamples); !roles.empty()) find_where_time_went(run, roles);
  if (const auto roles = roles_that_want(run, Wanted::kMisses); !roles.empty()) simulate_both_sides(run, roles);
}

}  // namespace whyslow::suite
