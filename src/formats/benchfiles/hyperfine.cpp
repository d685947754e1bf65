#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "formats/benchfiles/result_json.h"

namespace whyslow::formats {
namespace {

std::vector<Measurement> times_of_command(JsonValue result, const std::string& command) {
  constexpr double kSecond = 1e9;
  const std::string nanoseconds(kNanoseconds);
  const size_t runs = result["times"].elements().size();
  const auto deviation = runs > 1 ? result["stddev"].number() : std::nullopt;
  std::vector<Measurement> times{
      {command, std::string(profile::events::kTime), nanoseconds, *result["mean"].number() * kSecond,
       deviation ? std::optional(*deviation * kSecond / std::sqrt(runs)) : std::nullopt, runs}};
  if (const auto user = result["user"].number(), system = result["system"].number(); user && system) {
    times.push_back({command, std::string(profile::events::kCpuTime), nanoseconds, (*user + *system) * kSecond});
  }
  return times;
}

// Under --ignore-failure hyperfine keeps failed runs, whose times say nothing of the work.
void add_command(ResultFile& file, JsonValue result, const std::string& command, std::vector<Measurement> measured) {
  // A run that a signal ended has no status.
  constexpr int64_t kKilled = -1;
  std::vector<int64_t> failed;
  const std::vector<JsonValue> codes = result["exit_codes"].elements();
  for (const JsonValue code : codes) {
    if (code.integer() != 0) failed.push_back(code.integer().value_or(kKilled));
  }
  if (failed.empty()) {
    std::ranges::move(measured, std::back_inserter(file.measurements));
    return;
  }
  const int64_t status = failed.front();
  file.failures[command] = fmt::format("{} of {} runs failed, the first {}", failed.size(), codes.size(),
                                       status == kKilled ? "by a signal" : fmt::format("with status {}", status));
  // From here up, a shell says that it could not start the command, or that a signal ended it.
  constexpr int64_t kShellsOwn = 126;
  if (status > 0 && status < kShellsOwn && std::ranges::count(failed, status) == std::ssize(codes))
    file.steady_exits[command] = {status, std::move(measured)};
}

}  // namespace

ResultFile read_hyperfine(JsonValue root, const std::string& name) {
  ResultFile file{.format = "hyperfine"};
  double peak_so_far = 0;
  std::map<std::string, int> uses;
  for (const JsonValue result : root["results"].elements()) {
    std::string command(result["command"].text());
    // Numbered here, so that a failure keeps its place among its namesakes.
    if (const int use = ++uses[command]; use > 1) {
      file.warnings.add(numbering_warning(name, command));
      command += fmt::format(" #{}", use);
    }
    if (!result["mean"].number()) throw bad_result(name, command + " has no mean");
    std::vector<Measurement> measured = times_of_command(result, command);
    if (const std::vector<double> peaks = numbers_of(result["memory_usage_byte"]); !peaks.empty()) {
      // hyperfine reports the peak of all the commands that it has run, so only a new record is this command's own.
      if (const double peak = std::ranges::max(peaks); peak > peak_so_far) {
        measured.push_back({command, "max_rss", "bytes", peak_so_far = peak});
      } else {
        file.warnings.add(WarningCode::kValueUnknown,
                          fmt::format("{}: the memory of {} is unknown, as an earlier command used as much or more.",
                                      name, printable(command)));
      }
    }
    add_command(file, result, command, std::move(measured));
  }
  return file;
}

}  // namespace whyslow::formats
