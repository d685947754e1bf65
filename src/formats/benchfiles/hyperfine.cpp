#include <fmt/core.h>

#include <algorithm>

#include "formats/benchfiles/result_json.h"

namespace whyslow::formats {

ResultFile read_hyperfine(JsonValue root, const std::string& name) {
  constexpr double kSecond = 1e9;
  ResultFile file{.format = "hyperfine"};
  double peak_so_far = 0;
  for (const JsonValue result : root["results"].elements()) {
    const std::string command(result["command"].text());
    const std::string nanoseconds(kNanoseconds);
    if (!result["mean"].number()) throw bad_result(name, command + " has no mean");
    const auto runs = static_cast<double>(result["times"].elements().size());
    const auto deviation = runs > 1 ? result["stddev"].number() : std::nullopt;
    file.measurements.push_back({command, std::string(profile::events::kTime), nanoseconds,
                                 *result["mean"].number() * kSecond,
                                 deviation ? std::optional(*deviation * kSecond / std::sqrt(runs)) : std::nullopt});
    if (const auto user = result["user"].number(), system = result["system"].number(); user && system) {
      file.measurements.push_back(
          {command, std::string(profile::events::kCpuTime), nanoseconds, (*user + *system) * kSecond});
    }
    if (const std::vector<double> peaks = numbers_of(result["memory_usage_byte"]); !peaks.empty()) {
      // hyperfine reports the peak of all the commands that it has run, so only a new record is this command's own.
      if (const double peak = std::ranges::max(peaks); peak > peak_so_far) {
        file.measurements.push_back({command, "max_rss", "bytes", peak_so_far = peak});
      } else {
        file.warnings.add(WarningCode::kValueUnknown,
                          fmt::format("{}: the memory of {} is unknown, as an earlier command used as much or more.",
                                      name, printable(command)));
      }
    }
    // hyperfine keeps such runs only under --ignore-failure, so they are meant to count.
    if (std::ranges::any_of(numbers_of(result["exit_codes"]), [](double code) { return code != 0; })) {
      file.warnings.add(WarningCode::kBenchmarkFailed,
                        fmt::format("{}: {} failed in some runs, whose times count too.", name, printable(command)));
    }
  }
  return file;
}

}  // namespace whyslow::formats
