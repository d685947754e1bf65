#include "commands/history/bisect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/commit_id.h"
#include "base/numbers.h"
#include "base/text.h"
#include "commands/compare/compare.h"
#include "commands/history/explain.h"
#include "commands/history/fingerprint.h"
#include "commands/history/places.h"
#include "commands/history/track.h"
#include "config/filters.h"
#include "report/history_report.h"
#include "stats/bisection.h"
#include "verdict/trend.h"

namespace whyslow::commands {
namespace {

using results::CommitRef;
using results::Verdict;

class Bisector {
 public:
  Bisector(const HistoryLocation& location, const BisectOptions& options, const suite::Request& request,
           store::Store& store)
      : location_(location),
        options_(options),
        request_(with_shared_cpu_level(request)),
        store_(store),
        machine_(this_machine(request, location.options.machine)) {
    names_ = {options.benchmark};
    for (const std::string_view role : {"/server", "/client"}) {
      if (options.benchmark.ends_with(role))
        names_.push_back(options.benchmark.substr(0, options.benchmark.size() - role.size()));
    }
    for (const std::string& name : names_) request_.filters.push_back(config::exact_pattern(name));
  }

  results::Bisection run(const std::string& good, const std::string& bad) {
    lay_out(good, bad);
    choose_machine();
    for (const size_t end : {line_.size() - 1, size_t{0}}) require_end(end);
    const StoredRow ends = choose_metric();
    series_ = ends.series;
    found_.metric = series_.metric;
    found_.good = {line_.front(), *ends.values[kBase]};
    found_.bad = {line_.back(), *ends.values[kCandidate]};
    found_.limit = ends.limit;
    found_.candidates = line_.size() - 1;
    found_.reproduce = ends.reproduce;
    if (time_overrules(ends)) {
      search_by_time();
    } else if (ends.verdict != Verdict::kUnchanged) {
      search();
    }
    found_.measured = measured_.size();
    found_.reused = std::ranges::count_if(used_, [&](size_t at) { return !measured_.contains(at); });
    std::ranges::sort(found_.skipped, {}, [](const CommitRef& commit) { return commit->place; });
    return std::move(found_);
  }

 private:
  void lay_out(const std::string& good, const std::string& bad) {
    const git::Git git(location_.require_repository().root());
    std::vector<results::Commit> commits = placed_commits(store_, git, bad, good);
    commits.insert(commits.begin(), placed_commit(store_, git, good));
    const std::set<std::string> mainline = location_.mainline();
    for (results::Commit& commit : commits) {
      commit.mainline = mainline.contains(commit.hash);
      line_.push_back(std::make_shared<const results::Commit>(std::move(commit)));
    }
  }

  bool is_wanted(const results::Metric& metric) const {
    return (metric.benchmark == options_.benchmark || metric.title() == options_.benchmark) &&
           (options_.event.empty() || metric.event == options_.event);
  }

  // What another tool measured can only be looked up.
  void choose_machine() {
    const auto is_defined = [&](const config::Benchmark& benchmark) {
      return std::ranges::find(names_, benchmark.name) != names_.end() ||
             (benchmark.awaits_cases() &&
              options_.benchmark.starts_with(benchmark.name.substr(0, benchmark.name.find('{'))));
    };
    if (location_.config && std::ranges::any_of(location_.config->benchmarks, is_defined)) return;
    for (const results::Series& series : store_.series()) {
      if (!is_wanted(series.metric) || !store_.value(series, *line_.front()) || !store_.value(series, *line_.back()))
        continue;
      if (*series.machine == machine_) continue;
      machine_ = *series.machine;
      can_measure_ = false;
      return;
    }
  }

  std::vector<results::Series> wanted_series() const {
    std::vector<results::Series> series = store_.series();
    std::erase_if(series,
                  [&](const results::Series& one) { return *one.machine != machine_ || !is_wanted(one.metric); });
    return series;
  }

  std::optional<results::Failure> stored_failure(size_t at) const {
    const auto run = store_.run(line_[at]->hash, machine_);
    for (const results::BenchmarkFailure& one : run ? run->failures : std::vector<results::BenchmarkFailure>()) {
      if (std::ranges::find(names_, one.benchmark) != names_.end()) return one.failure;
    }
    return std::nullopt;
  }

  void measure(size_t at) {
    if (!can_measure_ || !measured_.insert(at).second) return;
    const std::string lead = shortest_id(line_[at]->hash);
    suite::Request request = request_;
    request.progress.status = [&](std::string_view text) {
      request_.progress.status(fmt::format("{} {}", lead, text));
    };
    request_.progress.note(lead + " " +
                           report::describe_outcome(measure_commit(location_, store_, line_[at], machine_, request)));
  }

  void require_end(size_t at) {
    const auto has_value = [&] {
      return std::ranges::any_of(wanted_series(),
                                 [&](const results::Series& one) { return store_.value(one, *line_[at]).has_value(); });
    };
    used_.insert(at);
    const bool lacks_measures =
        request_.settings.measures && has_value() && !covers(*store_.run(line_[at]->hash, machine_), request_);
    if (!has_value() || lacks_measures) measure(at);
    if (has_value()) return;
    const std::string which = fmt::format("{} ({})", at == 0 ? "GOOD" : "BAD", short_hash(*line_[at]));
    if (const auto failure = stored_failure(at)) {
      throw measurement_error(fmt::format("{} cannot be measured: {}", which, failure->cause),
                              "Start from a commit that can.", failure->detail);
    }
    throw input_error(fmt::format("{} has no {} of `{}`", which, options_.event.empty() ? "result" : options_.event,
                                  options_.benchmark),
                      "Check the role and --event, or add the measure with --measure.");
  }

  StoredPair pair_of(size_t from, size_t to) const {
    return stored_pair(store_, {line_[from], line_[to]}, wanted_series(),
                       location_.config ? &*location_.config : nullptr);
  }

  // A count is steadier than a time, so it is followed if both moved.
  StoredRow choose_metric() const {
    std::vector<StoredRow> rows = pair_of(0, line_.size() - 1).rows;
    std::erase_if(rows, [](const StoredRow& row) { return !row.values[kBase] || !row.values[kCandidate]; });
    if (rows.empty())
      throw input_error("GOOD and BAD have no event in common", "Choose what to measure with --measure.");
    return *std::ranges::min_element(rows, {}, [](const StoredRow& row) {
      return std::pair(row.verdict == Verdict::kRegressed  ? 0
                       : row.verdict == Verdict::kImproved ? 1
                                                           : 2,
                       row.series.metric.is_timed());
    });
  }

  std::optional<double> value_at(size_t at) {
    try {
      if (!store_.value(series_, *line_[at]) && !stored_failure(at)) measure(at);
    } catch (const Unstarted& error) {
      request_.progress.note(fmt::format("{} skipped: {}", shortest_id(line_[at]->hash), error.what()));
    }
    const auto value = store_.value(series_, *line_[at]);
    if (value) used_.insert(at);
    if (!value) found_.skipped.push_back(line_[at]);
    return value;
  }

  // Returns the largest step. A change of `noise` or less is none, unless the values are exact.
  stats::Jump find_steps(bool is_exact, const std::function<std::optional<double>(size_t)>& value) {
    constexpr double kMostOfIt = 0.8;
    const double whole = std::abs(found_.bad.value - found_.good.value);
    const double noise =
        std::max(found_.limit.relative * found_.good.value, static_cast<double>(found_.limit.absolute));
    const std::vector<stats::Jump> jumps = stats::find_jumps(line_.size() - 1, is_exact ? 0 : noise, value);
    for (const stats::Jump& jump : jumps)
      found_.steps.push_back({line_[jump.to], line_[jump.from], jump.before, jump.after});
    const stats::Jump& largest = jumps.front();
    const double size = std::abs(largest.after - largest.before);
    found_.spread = size < kMostOfIt * whole && (is_exact || whole - size > noise || size <= noise);
    found_.suspects.assign(line_.begin() + static_cast<ptrdiff_t>(largest.from) + 1,
                           line_.begin() + static_cast<ptrdiff_t>(largest.to));
    found_.reproduce = reproduce_pair({line_[largest.from], line_[largest.to]}, series_);
    return largest;
  }

  void search() {
    // A count repeats, so even steps within its limit are real, and tell where a slow change came from.
    const bool is_noisy = found_.limit.origin == results::LimitOrigin::kLearnt &&
                          found_.limit.relative > verdict::floor_of(series_.metric).relative;
    const bool is_exact = can_measure_ && !series_.metric.is_timed() && !is_noisy;
    const stats::Jump largest = find_steps(is_exact, [&](size_t at) { return value_at(at); });
    if (can_measure_ && series_.metric.is_timed()) confirm_in_pairs(largest);
    if (!found_.diff) explain(largest);
  }

  // What `compare` says of two commits.
  struct Paired {
    results::Judgement judgement;
    std::optional<results::Result> time;
  };

  // Of the role that was asked for, or else of the first whose time decided.
  Paired compare_pair(size_t from, size_t to) const {
    results::Results all = compare_revisions(line_[from]->hash, line_[to]->hash, request_).results;
    std::erase_if(all.benchmarks, [&](const results::Judgement& one) {
      return !is_wanted({one.benchmark, one.role}) || (by_time_ && one.role != found_.metric.role);
    });
    if (all.benchmarks.empty()) return {};
    const auto timed = std::ranges::find(all.benchmarks, results::Reason::kTime, &results::Judgement::reason);
    Paired paired{timed == all.benchmarks.end() ? all.benchmarks.front() : *timed};
    for (results::Result& result : all.results) {
      if (result.title() == paired.judgement.title() && result.event == profile::events::kTime && result.base)
        paired.time = std::move(result);
    }
    return paired;
  }

  // History holds counts, which may miss a slowdown or take it for a gain. If so, time becomes what is searched for.
  bool time_overrules(const StoredRow& ends) {
    if (!can_measure_ || !options_.event.empty() || request_.settings.measures || series_.metric.is_timed() ||
        ends.verdict == Verdict::kRegressed) {
      return false;
    }
    const auto [judgement, time] = compare_pair(0, line_.size() - 1);
    by_time_ = time && judgement.reason == results::Reason::kTime && judgement.verdict != ends.verdict;
    if (!by_time_) return false;
    found_.metric = {time->benchmark, time->role, time->event, time->unit};
    found_.good.value = static_cast<double>(*time->base);
    found_.bad.value = static_cast<double>(*time->candidate);
    found_.limit = *time->limit;
    measured_.insert({0, line_.size() - 1});
    return true;
  }

  // Each commit is timed in pairs with GOOD, so the machine's state from one step to the next does not matter.
  std::optional<double> time_at(size_t at) {
    if (at == 0 || at + 1 == line_.size()) return at == 0 ? found_.good.value : found_.bad.value;
    measured_.insert(at);
    const auto [judgement, time] = compare_pair(0, at);
    request_.progress.note(fmt::format("{} {}", shortest_id(line_[at]->hash), results::name_of(judgement.verdict)));
    if (judgement.basis.empty()) {
      found_.skipped.push_back(line_[at]);
      return std::nullopt;
    }
    const bool moved = time && judgement.reason != results::Reason::kPlacement;
    return found_.good.value * (1 + (moved ? time->change().value_or(0) : 0));
  }

  void search_by_time() {
    const stats::Jump largest = find_steps(false, [&](size_t at) { return time_at(at); });
    if (auto time = compare_pair(largest.from, largest.to).time) found_.diff = std::move(time->diff);
    if (!found_.diff) explain(largest);
  }

  // The search compared times that were taken minutes or months apart.
  void confirm_in_pairs(const stats::Jump& jump) {
    suite::Request request = request_;
    request.settings.measures = config::Measures{config::Measure::kTime};
    const Verdict expected = jump.after > jump.before ? Verdict::kRegressed : Verdict::kImproved;
    archive::Report paired = compare_revisions(line_[jump.from]->hash, line_[jump.to]->hash, request);
    for (results::Result& result : paired.results.results) {
      if (result.title() != series_.metric.title() || result.event != series_.metric.event) continue;
      if (result.verdict == expected) found_.diff = std::move(result.diff);
      if (result.verdict == expected) return;
      found_.warnings.add(
          WarningCode::kUnconfirmed,
          fmt::format("Timed again in interleaved pairs, this commit is {}, so noise may have misled the search. "
                      "Bisect a count if one moved too, or use a quieter machine.",
                      results::name_of(result.verdict)));
    }
  }

  void explain(const stats::Jump& jump) {
    const auto profiled_row = [&]() -> std::optional<StoredRow> {
      std::vector<results::Series> own = store_.series();
      std::erase_if(own, [&](const results::Series& one) {
        // A time has no functions, but the instructions of the same benchmark do.
        return *one.machine != machine_ || one.metric.title() != series_.metric.title() ||
               (one.id != series_.id && !series_.metric.is_timed());
      });
      for (StoredRow& row : stored_pair(store_, {line_[jump.from], line_[jump.to]}, own, nullptr).rows) {
        if (row.has_profiles()) return std::move(row);
      }
      return std::nullopt;
    };
    for (const size_t at : {jump.from, jump.to}) {
      const auto bundle = store::Bundle::of(store_, *line_[at], machine_);
      if (!series_.metric.is_timed() && (!bundle || !bundle->has(store::profile_name(series_.metric)))) measure(at);
    }
    if (const auto row = profiled_row()) {
      found_.diff =
          diff_of(*row, {line_[jump.from], line_[jump.to]},
                  {.annotate = request_.annotate, .rules = location_.config ? location_.config->rules : diff::Rules()});
      found_.warnings.add_all(found_.diff->warnings);
    }
  }

  const HistoryLocation& location_;
  const BisectOptions& options_;
  suite::Request request_;
  store::Store& store_;
  results::Machine machine_;
  std::vector<std::string> names_;  // That the benchmark may have in the configuration.
  bool can_measure_ = true;
  bool by_time_ = false;
  std::vector<CommitRef> line_;  // GOOD first.
  results::Series series_;
  std::set<size_t> measured_;
  std::set<size_t> used_;
  results::Bisection found_;
};

}  // namespace

results::Bisection bisect(const HistoryLocation& location, const BisectOptions& options,
                          const suite::Request& request) {
  const git::Repository& repository = location.require_repository();
  const std::string good = repository.resolve(options.good).commit;
  const std::string bad = repository.resolve(options.bad).commit;
  if (good == bad || !git::Git(repository.root()).ask({"merge-base", "--is-ancestor", good, bad})) {
    throw input_error(fmt::format("`{}` does not come before `{}`", options.good, options.bad),
                      "GOOD must be an ancestor of BAD. An improvement is found the same way: older commit first.");
  }
  store::Database database(location.require_database(), store::Database::Open::kOrCreate);
  store::Store store(database, location.project);
  results::Bisection found = Bisector(location, options, request, store).run(good, bad);
  if (found.measured > 0) store::prune_profiles(store, options.kept_profiles);
  return found;
}

}  // namespace whyslow::commands
