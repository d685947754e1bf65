#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <set>

#include "formats/benchfiles/result_json.h"

namespace whyslow::formats {
namespace {

// Criterion 0.2 wrote its keys with capitals.
JsonValue criterion_mean(JsonValue root) { return root[root["Mean"] ? "Mean" : "mean"]; }

// estimates.json or sample.json. Neither holds the benchmark's name.
Measurement read_criterion_file(JsonValue root, std::string benchmark, const std::string& name) {
  if (const JsonValue mean = criterion_mean(root); mean["point_estimate"].number()) {
    // Estimates of times also have deviations.
    if (root["median"] && root.members().size() == 2) {
      throw input_error(name + " holds Criterion's relative changes, not times", "Give new/estimates.json.");
    }
    return {std::move(benchmark), std::string(profile::events::kTime), std::string(kNanoseconds),
            *mean["point_estimate"].number(), mean["standard_error"].number()};
  }
  const std::vector<double> iterations = numbers_of(root["iters"]);
  std::vector<double> times = numbers_of(root["times"]);
  if (times.empty() || times.size() != iterations.size())
    throw bad_result(name, "there is no mean, and no time for each batch");
  for (size_t batch = 0; batch < times.size(); ++batch) times[batch] /= iterations[batch];
  return mean_of_runs(std::move(benchmark), profile::events::kTime, times);
}

// `run` is a folder such as target/criterion/parse/new. Empty if it does not say.
std::string criterion_name_in(const sys::Path& run) {
  const auto text = sys::read_file_if_present(run / "benchmark.json");
  JsonDocument document;
  return text ? std::string(document.try_parse(*text)["full_id"].text()) : std::string();
}

// In nanoseconds. Empty if `run` has no sample.json.
std::vector<double> batch_times_in(const sys::Path& run) {
  const auto text = sys::read_file_if_present(run / "sample.json");
  JsonDocument document;
  return text ? numbers_of(document.try_parse(*text)["times"]) : std::vector<double>();
}

struct CriterionRun {
  std::string benchmark;
  std::filesystem::file_time_type written;
  double nanoseconds = 0;  // That it was measured for.
};

// Criterion never deletes a benchmark's folder. One run writes its results one after another, so a pause that neither
// the next benchmark nor a build explains parts the last run from earlier ones.
std::set<std::string> before_the_last_run(std::vector<CriterionRun> runs) {
  constexpr double kLongestPause = 3600e9;
  constexpr double kUntimedWork = 10;  // Warm-up and set-up, as a multiple of the measured time.
  std::ranges::sort(runs, {}, &CriterionRun::written);
  size_t first = runs.size() - 1;
  for (; first > 0; --first) {
    const std::chrono::duration<double, std::nano> pause = runs[first].written - runs[first - 1].written;
    if (pause.count() > kLongestPause + kUntimedWork * runs[first].nanoseconds) break;
  }
  std::set<std::string> earlier;
  for (size_t index = 0; index < first; ++index) earlier.insert(runs[index].benchmark);
  for (size_t index = first; index < runs.size(); ++index) earlier.erase(runs[index].benchmark);
  return earlier;
}

}  // namespace

ResultFile read_lone_criterion_file(JsonValue root, const std::string& name) {
  const sys::Path folder = std::filesystem::absolute(name).lexically_normal().parent_path();
  std::string benchmark = criterion_name_in(folder);
  const bool nameless = benchmark.empty();
  if (nameless && (folder.filename() == "new" || folder.filename() == "base"))
    benchmark = folder.parent_path().filename();
  if (benchmark.empty()) benchmark = sys::Path(name).stem();
  Measurement measurement = read_criterion_file(root, benchmark, name);
  if (measurement.runs == 0 && !nameless) measurement.runs = batch_times_in(folder).size();
  return {.format = "criterion", .measurements = {std::move(measurement)}, .nameless = nameless};
}

bool is_criterion_message(std::string_view line) {
  return line.starts_with('{') && contains(line, R"("benchmark-complete")");
}

ResultFile read_criterion_messages(TextInput& input) {
  ResultFile file{.format = "criterion"};
  for (std::string_view line; input.next(line);) {
    if (!is_criterion_message(line)) continue;
    JsonDocument document;
    const JsonValue message = document.parse(line, fmt::format("{}: line {}", input.name(), input.line_number()));
    const JsonValue mean = message[message["mean"] ? "mean" : "typical"];
    const auto estimate = mean["estimate"].number();
    if (!estimate) throw input.error("the message has no estimate", line);
    // A custom measurement has a unit of its own, such as cycles.
    const auto scale = nanoseconds_in(mean["unit"].text());
    Measurement& added = file.measurements.emplace_back(Measurement{
        std::string(message["id"].text()), std::string(scale ? profile::events::kTime : mean["unit"].text()),
        std::string(scale ? kNanoseconds : "count"), *estimate * scale.value_or(1)});
    if (const auto low = mean["lower_bound"].number(), high = mean["upper_bound"].number(); low && high) {
      added.standard_error = (*high - *low) * scale.value_or(1) / kErrorsInAnInterval;
      added.runs = message["iteration_count"].elements().size();
    }
  }
  return file;
}

ResultFile read_criterion_folder(const sys::Path& folder) {
  namespace fs = std::filesystem;
  std::set<sys::Path> runs;
  std::error_code error;
  if (fs::exists(folder / "estimates.json", error)) runs.insert(folder);
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry->path().filename() == "estimates.json" && entry->path().parent_path().filename() == "new") {
      runs.insert(entry->path().parent_path());
    }
  }
  if (runs.empty() || error) {
    throw input_error(error ? fmt::format("cannot read all of {}: {}", folder.string(), error.message())
                            : folder.string() + " is a folder, and has none of Criterion's new/estimates.json",
                      "Name a file, or the folder target/criterion after `cargo bench`.");
  }
  ResultFile file{.format = "criterion", .accumulates = true};
  std::vector<CriterionRun> dated;
  for (const sys::Path& run : runs) {
    const sys::Path estimates = run / "estimates.json";
    std::string benchmark = criterion_name_in(run);
    if (benchmark.empty()) benchmark = run.parent_path().lexically_relative(folder);
    if (benchmark.empty() || benchmark.starts_with('.')) benchmark = fs::canonical(run).parent_path().filename();
    JsonDocument document;
    file.measurements.push_back(
        read_criterion_file(document.parse(sys::read_file(estimates), estimates.string()), benchmark, estimates));
    const std::vector<double> batches = batch_times_in(run);
    file.measurements.back().runs = batches.size();
    dated.push_back({benchmark, fs::last_write_time(estimates, error), std::reduce(batches.begin(), batches.end())});
  }
  file.left_over = before_the_last_run(std::move(dated));
  std::erase_if(file.measurements, [&file](const Measurement& one) { return file.left_over.contains(one.benchmark); });
  for (const std::string& benchmark : file.left_over) {
    file.warnings.add(WarningCode::kLeftOut,
                      fmt::format("{}: {} was left out: its result is from more than an hour before the last run.",
                                  folder.string(), printable(benchmark)));
  }
  return file;
}

}  // namespace whyslow::formats
