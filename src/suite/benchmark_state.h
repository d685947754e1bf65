#pragma once

#include "measure/sample/wall_sampler.h"
#include "results/profile_sink.h"
#include "run/count_scheduler.h"
#include "suite/builds.h"
#include "suite/plan.h"
#include "verdict/evidence.h"

namespace whyslow::suite {

// What all benchmarks of one run share.
struct SuiteContext {
  run::CountScheduler& scheduler;
  const Request& request;
  const results::ProfileSink& profiles;
  const Builds& builds;
  const diff::Rules& rules;
  size_t timed_comparisons = 0;  // In the whole suite, whatever the shard.
};

struct Outcome {
  std::vector<results::Judgement> judgements;
  std::vector<results::Result> results;
  std::vector<std::string> warnings;
};

// What is known of one role beside its results.
struct RoleState {
  verdict::Facts facts;
  std::array<std::optional<measure::Scope>, 2> scopes;
  std::array<measure::CodeRanges, 2> moved_code;
  std::array<std::unique_ptr<measure::WallSampler>, 2> samplers;  // Once it has been sampled.
};

// One benchmark on its way through the measures: how each side runs it, what has failed, and what was found.
class BenchmarkState {
 public:
  using Work = std::function<void(size_t side, const config::Benchmark&, const checkout::WorkDir&)>;

  // `failures` are the builds'.
  BenchmarkState(const Task& task, const SuiteContext& context, const SideFailures& failures);

  const Task& task() const { return task_; }
  const SuiteContext& context() const { return context_; }
  config::Benchmark& definition(size_t side) { return definitions_.at(side); }

  // Whether the side exists, and has not failed.
  bool runs(size_t side) const { return context_.builds.tree(side) != nullptr && !failures_.at(side); }
  // A base that cannot run a new benchmark is no failure.
  std::optional<results::Failure> failure() const;
  void fail(results::Failure failure) { failures_[1] = std::move(failure); }

  // If the side runs. An error becomes its failure, with `when` in the cause.
  void attempt(size_t side, const Work& work, std::string_view when = {});
  bool may_run_sides_at_once() const;
  void attempt_both(const Work& work, bool at_once, std::string_view when = {});
  // For a measure's first run: a base that cannot run the new definition falls back on its own.
  void start(const Work& work, bool at_once);

  // Without values or a verdict.
  results::Result new_result(const std::string& role, std::string_view event, std::string_view unit) const;
  // Gives a result that has no base its verdict.
  void mark_alone(results::Result& result) const;
  // The configured one, else the learnt one, else the default.
  std::optional<results::Limit> limit_for(const std::string& role, std::string_view event, std::string_view unit) const;

  // All that has been found of the role, with `more` results that are not yet in the outcome.
  verdict::Evidence evidence_of(const std::string& role, std::span<const results::Result> more = {}) const;
  // Null if there is none.
  results::Result* find_result(const std::string& role, std::string_view event);

  // The one that made the candidate's program.
  const std::string& build_command() const;

  Outcome finish() &&;

  Outcome outcome;
  std::map<std::string, RoleState> roles;

 private:
  const Task& task_;
  const SuiteContext& context_;
  std::array<config::Benchmark, 2> definitions_;
  SideFailures failures_;
  bool base_has_run_ = false;
};

// One result for each role that would have been measured, without values.
std::vector<results::Result> results_without_values(const config::Benchmark& benchmark, results::Result like);

}  // namespace whyslow::suite
