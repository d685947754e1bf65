#include <fmt/core.h>

#include <array>
#include <set>

#include "formats/benchfiles/result_json.h"

namespace whyslow::formats {
namespace {

// A benchmark has a row for each repetition, and then one for each statistic of those.
class GoogleRows {
 public:
  GoogleRows(JsonValue root, const std::string& name) : name_(name), file_{.format = "google-benchmark"} {
    for (const char* key : {"host_name", "num_cpus", "library_build_type"}) {
      if (root["context"][key]) file_.machine[key] = root["context"][key].spelling();
    }
    const std::vector<JsonValue> rows = root["benchmarks"].elements();
    for (const JsonValue row : rows) names_.emplace(row["name"].text());
    for (const JsonValue row : rows) add(row);
  }

  ResultFile finish() && {
    for (const std::string& benchmark : order_) {
      if (file_.failures.contains(benchmark)) continue;
      const Runs& runs = runs_[benchmark];
      for (size_t clock = 0; clock < kClocks.size(); ++clock)
        add_measurement(benchmark, kClocks[clock].second, runs[clock]);
    }
    if (file_.measurements.empty() && !shares_.empty()) {
      file_.warnings.add(WarningCode::kValueUnknown,
                         name_ + " holds no times, only statistics in percent, which are read as fractions.");
      file_.measurements = std::move(shares_);
    }
    for (const Measurement& one : file_.measurements) file_.passed_over.erase(one.benchmark);
    for (const auto& [benchmark, cause] : file_.failures) file_.passed_over.erase(benchmark);
    for (const auto& [benchmark, reason] : file_.passed_over) {
      file_.warnings.add(WarningCode::kBenchmarkSkipped,
                         fmt::format("{}: {} has no time: {}.", name_, printable(benchmark), printable(reason)));
    }
    return std::move(file_);
  }

 private:
  static constexpr std::array kClocks{std::pair("real_time", profile::events::kTime),
                                      std::pair("cpu_time", profile::events::kCpuTime)};
  struct Clock {
    std::vector<double> repetitions;
    std::map<std::string, double> statistics;
    int64_t count = 0;  // Of the repetitions behind the statistics.
  };
  using Runs = std::array<Clock, kClocks.size()>;

  // The benchmark, and the statistic if the row is one. Old versions say so only in the name.
  std::pair<std::string, std::string> identify(JsonValue row) const {
    const std::string_view name = row["name"].text();
    std::string_view statistic = row["aggregate_name"].text();
    const std::string_view stem = name.substr(0, name.rfind('_'));
    if (statistic.empty() && row["run_type"].text() != "iteration" && names_.contains(std::string(stem) + "_stddev")) {
      for (const std::string_view known : {"mean", "median", "stddev", "cv"}) {
        if (name.substr(stem.size()) == "_" + std::string(known)) statistic = known;
      }
    }
    if (statistic.empty()) return {std::string(name), ""};
    return {std::string(row["run_name"]             ? row["run_name"].text()
                        : name.ends_with(statistic) ? stem
                                                    : name),
            std::string(statistic)};
  }

  void add(JsonValue row) {
    const auto [benchmark, statistic] = identify(row);
    if (row["error_occurred"].is_true()) {
      file_.failures[benchmark] = row["error_message"] ? row["error_message"].text() : "it reported an error";
      return;
    }
    if (row["skipped"].is_true()) {
      const std::string_view message = row["skip_message"].text();
      file_.passed_over[benchmark] = message.empty() ? "it was skipped" : fmt::format("it was skipped ({})", message);
      return;
    }
    if (row["big_o"] || row["rms"]) return;
    file_.passed_over.try_emplace(benchmark, "the file has none of its runs, and not their mean");
    if (row["aggregate_unit"].text() == "percentage") {
      if (const auto share = row["real_time"].number()) shares_.push_back({benchmark, statistic, "fraction", *share});
      return;
    }
    const auto scale = row["time_unit"] ? nanoseconds_in(row["time_unit"].text()) : 1;
    if (!scale)
      throw bad_result(name_, fmt::format("{} has the unknown time_unit {}", benchmark, row["time_unit"].spelling()));
    if (statistic.empty() && !row["real_time"].number()) throw bad_result(name_, benchmark + " has no real_time");
    if (!runs_.contains(benchmark)) order_.push_back(benchmark);
    Runs& runs = runs_[benchmark];
    for (size_t clock = 0; clock < kClocks.size(); ++clock) {
      const auto value = row[kClocks[clock].first].number();
      if (value && statistic.empty()) runs[clock].repetitions.push_back(*value * *scale);
      if (value && !statistic.empty()) runs[clock].statistics[statistic] = *value * *scale;
      runs[clock].count = row["repetitions"].integer().value_or(0);
    }
  }

  void add_measurement(const std::string& benchmark, std::string_view event, const Clock& clock) {
    if (!clock.repetitions.empty()) {
      file_.measurements.push_back(mean_of_runs(benchmark, event, clock.repetitions));
      return;
    }
    const auto middle = clock.statistics.find(clock.statistics.contains("mean") ? "mean" : "median");
    if (middle == clock.statistics.end()) return;
    Measurement& added = file_.measurements.emplace_back(mean_of_runs(benchmark, event, {&middle->second, 1}));
    const auto deviation = clock.statistics.find("stddev");
    if (deviation != clock.statistics.end() && clock.count > 1) {
      added.standard_error = deviation->second / std::sqrt(clock.count);
      added.runs = static_cast<size_t>(clock.count);
    }
  }

  const std::string& name_;
  ResultFile file_;
  std::set<std::string> names_;
  std::vector<std::string> order_;
  std::map<std::string, Runs> runs_;
  std::vector<Measurement> shares_;
};

}  // namespace

ResultFile read_google_benchmark(JsonValue root, const std::string& name) { return GoogleRows(root, name).finish(); }

}  // namespace whyslow::formats
