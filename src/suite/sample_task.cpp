#include "suite/sample_task.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "base/numbers.h"
#include "diff/compare_profiles.h"
#include "profile/events.h"
#include "profile/metadata.h"
#include "run/sampler.h"
#include "stats/paired.h"
#include "verdict/events.h"

namespace whyslow::suite {
namespace {

using config::Measure;
using results::Result;

class SampledTask {
 public:
  explicit SampledTask(BenchmarkState& run) : run_(run), task_(run.task()) {
    for (const config::Role& role : task_.candidate.roles) {
      if (role.settings.has(Measure::kSamples)) roles_.try_emplace(role.name);
    }
  }

  void run() {
    if (roles_.empty()) return;
    take_samples();
    run_.attempt(kCandidate, [&](Side, const auto&, const auto&) {
      if (!run_.failure()) conclude();
    });
  }

 private:
  struct Role {
    std::string call_graph;  // Once it has been chosen for both sides.
    BySide<std::vector<run::SampledRun>> runs;
    BySide<std::vector<double>> cpu_times;
    BySide<int64_t> samples{};
    BySide<std::optional<profile::Profile>> profiles;
  };

  void sample_side(Side side, config::Benchmark benchmark, const checkout::WorkDir& work_dir) {
    for (config::Role& role : benchmark.roles) {
      const auto sampled = roles_.find(role.name);
      if (sampled == roles_.end()) continue;
      if (!sampled->second.call_graph.empty()) role.settings.call_graph = sampled->second.call_graph;
    }
    for (auto& [name, run] : run_.context().instruments.processes.sample(benchmark, work_dir, run_.outcome.warnings)) {
      Role& role = roles_.at(name);
      role.samples[side] += run.samples();
      role.cpu_times[side].push_back(run.cpu_time());
      role.runs[side].push_back(std::move(run));
    }
  }

  // The first pair warms both sides up, and shows which kind of stack serves them both.
  void choose_call_graphs() {
    for (auto& [name, role] : roles_) {
      constexpr int64_t kFewestToTell = 20;
      const auto likes_pointers = [](const std::vector<run::SampledRun>& runs) {
        return !runs.empty() && runs[0].samples() >= kFewestToTell &&
               runs[0].recording.profile.fact(profile::metadata::kCallGraph) == "fp";
      };
      const bool free = task_.candidate.find_role(name)->settings.call_graph.value_or("auto") == "auto";
      role = {!free ? "" : std::ranges::all_of(role.runs, likes_pointers) ? "fp" : "dwarf"};
    }
  }

  void take_samples() {
    show_progress();
    run_.start(work_, Overlap::kNever);
    if (run_.failure() || !run_.runs(kBase)) return;
    choose_call_graphs();
    const auto take_pair = [&](Side first) {
      show_progress();
      run_.attempt(first, work_);
      run_.attempt(other(first), work_);
      ++pairs_;
    };
    const auto settled = [&](double risk) {
      return std::ranges::all_of(roles_, [&](const auto& role) {
        return is_judged_by_time(role.first) ||
               stats::is_settled(change_of(role.second, risk), limit(role.first).relative);
      });
    };
    const auto comparisons = static_cast<double>(run_.context().timed_comparisons);
    risk_ = stats::run_experiment({take_pair, [&](size_t) { return has_enough(); }, settled},
                                  stats::kReportRisk / comparisons, std::random_device()());
  }

  bool has_enough() const {
    constexpr size_t kFewestPairs = 3;
    constexpr size_t kPairsForAVerdict = 16;
    constexpr size_t kMostPairs = 120;
    constexpr int64_t kPlenty = 3000;
    constexpr double kUsualSeconds = 10;
    constexpr double kMostSeconds = 180;
    if (run_.failure() || pairs_ == kMostPairs) return true;
    if (pairs_ < kFewestPairs) return false;
    bool wants_more = false;
    bool looks_changed = false;
    for (const auto& [name, role] : roles_) {
      if (role.samples[kBase] + role.samples[kCandidate] == 0) return true;
      wants_more |= !is_judged_by_time(name) || std::ranges::min(role.samples) < kPlenty;
      const double change = change_of(role, 1).centre;
      looks_changed |= !is_judged_by_time(name) && std::abs(std::log1p(change)) > std::log1p(limit(name).relative);
    }
    // A slow benchmark that seems to have changed gets the pairs that it takes to be sure.
    const double budget = looks_changed && pairs_ < kPairsForAVerdict ? kMostSeconds : kUsualSeconds;
    const double elapsed = (run_.now() - start_).count();
    return !wants_more || elapsed >= task_.candidate.settings.time_budget.value_or(budget);
  }

  void show_progress() const {
    run_.context().request.progress.status(fmt::format("sampling {}: run {}", task_.candidate.name, pairs_ + 1));
  }

  bool is_judged_by_time(const std::string& role) const {
    return run_.find_result(role, profile::events::kCpuTime) != nullptr;
  }
  results::Limit limit(const std::string& role) const {
    return *run_.limit_for(role, profile::events::kSamples, "count");
  }
  static stats::Interval change_of(const Role& role, double risk) {
    return stats::paired_change(role.cpu_times[kBase], role.cpu_times[kCandidate], risk);
  }

  // A timed result is explained in the cost of one run.
  void compare(const Role& role, std::string_view event, const diff::Repeats& repeats, Result& result) const {
    const auto mean = [&](Side side) {
      return role.profiles[side]->totals[role.profiles[side]->find_event(event)] / static_cast<int64_t>(pairs_);
    };
    diff::Options options = run_.diff_options(event);
    if (result.timing) options.totals = {mean(kBase), mean(kCandidate)};
    diff::Comparison comparison(*role.profiles[kBase], *role.profiles[kCandidate], options);
    result.diff = comparison.settle(diff::PooledRuns{&repeats});
    run_.save_detail(result, comparison);
  }

  void judge(const std::string& name, const Role& role, Result& result) const {
    if (const Result* cpu_time = run_.find_result(name, profile::events::kCpuTime);
        cpu_time != nullptr && cpu_time->limit) {
      result.limit = {cpu_time->limit->relative, 0, cpu_time->limit->source, cpu_time->limit->origin};
      result.verdict = cpu_time->verdict;
      return;
    }
    const stats::Interval change = change_of(role, risk_);
    run_.roles[name].facts.sampled_cpu_time = change;
    result.verdict = verdict::judge_interval(change, *result.limit, stats::median(role.cpu_times[kBase]));
    result.note = fmt::format("Judged by the CPU time of {} of runs: {}, {}.",
                              count_of(static_cast<int64_t>(pairs_), "pair"), format_change(change.centre),
                              std::isfinite(change.high) ? fmt::format("between {} and {}", format_change(change.low),
                                                                       format_change(change.high))
                                                         : "which is too few to be sure; raise --time-budget");
  }

  // Returns its results, whose profiles are still to be named.
  std::vector<size_t> conclude_role(const std::string& name, Role& role) {
    diff::Repeats repeats;
    const bool paired = run_.runs(kBase) && !role.runs[kBase].empty();
    for (const Side side : std::span(kBothSides).subspan(paired ? 0 : 1)) {
      for (const run::SampledRun& run : role.runs[side]) {
        repeats.runs[side].emplace_back(run.recording.profile,
                                        run.recording.profile.find_event(profile::events::kSamples));
      }
      role.profiles[side] = run::pool_runs(std::move(role.runs[side]));
    }
    auto& results = run_.outcome.results;
    std::vector<size_t> places;
    Warnings warnings = role.profiles[kCandidate]->warnings;
    if (Result* timed = run_.find_result(name, profile::events::kCpuTime);
        paired && timed != nullptr && results::is_change(timed->verdict)) {
      compare(role, formats::kOwnClock, repeats, *timed);
      places.push_back(timed - results.data());
    }
    Result result = run_.new_result(name, profile::events::kSamples, "count");
    result.candidate = role.samples[kCandidate];
    result.limit = limit(name);
    run_.mark_alone(result);
    if (paired) {
      result.base = role.samples[kBase];
      compare(role, profile::events::kSamples, repeats, result);
      warnings = result.diff->warnings;
      judge(name, role, result);
    } else {
      run_.save_detail(result, *role.profiles[kCandidate]);
    }
    places.push_back(results.size());
    results.push_back(std::move(result));
    run_.outcome.warnings.add_all(warnings);
    return places;
  }

  void conclude() {
    const results::ProfileSink& sink = run_.context().profiles;
    std::vector<formats::Track> tracks;
    std::vector<size_t> all_places;
    for (auto& [name, role] : roles_) {
      const std::vector<size_t> places = conclude_role(name, role);
      all_places.insert(all_places.end(), places.begin(), places.end());
      for (const Side side : kBothSides) {
        if (!role.profiles[side]) continue;
        const std::string which(name_of(side));
        const std::string file = run_.save_profile(name, side, "samples", *role.profiles[side]);
        for (const size_t place : places) run_.outcome.results[place].profile_of(side) = file;
        const std::string title = !role.profiles[kBase] ? name
                                  : name.empty()        ? which
                                                        : fmt::format("{} {}", which, name);
        tracks.push_back({title, &*role.profiles[side]});
      }
    }
    const std::string file = sink.add_firefox_profile(task_.candidate.name, tracks, run_.outcome.warnings);
    for (const size_t place : all_places) run_.outcome.results[place].firefox_profile = file;
  }

  BenchmarkState& run_;
  const Task& task_;
  const BenchmarkState::Work work_ = [this](Side side, const auto& benchmark, const checkout::WorkDir& work_dir) {
    sample_side(side, benchmark, work_dir);
  };
  std::map<std::string, Role> roles_;
  size_t pairs_ = 0;
  double risk_ = 0;
  sys::Seconds start_ = run_.now();
};

}  // namespace

size_t sampled_comparisons(const Task& task) {
  return std::ranges::count_if(task.candidate.roles, [](const config::Role& role) {
    return role.settings.has(Measure::kSamples) && !role.settings.has(Measure::kTime);
  });
}

void sample_task(BenchmarkState& run) {
  if (!run.failure()) SampledTask(run).run();
}

}  // namespace whyslow::suite
