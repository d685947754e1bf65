#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/numbers.h"
#include "base/text.h"
#include "formats/benchfiles/result_readers.h"

namespace whyslow::formats {
namespace {

re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }

// "parse   time:   [1.20 µs 1.21 µs 1.23 µs]". A long name has the line before to itself.
std::optional<Measurement> parse_time_line(std::string_view line) {
  static const RE2 pattern(R"((?:(.*\S)\s*)?time:\s+\[([\d.]+) (\S+) ([\d.]+) (\S+) ([\d.]+) ([^\s\]]+)\].*)",
                           RE2::Latin1);
  std::string name;
  std::array<double, 3> values{};
  std::array<std::string, 3> units;
  if (!contains(line, "time:") || !RE2::FullMatch(piece_of(line), pattern, &name, values.data(), units.data(),
                                                  &values[1], &units[1], &values[2], &units[2])) {
    return std::nullopt;
  }
  for (size_t i = 0; i < units.size(); ++i) {
    // A console in another code page garbles the µ.
    const bool garbled =
        units[i].ends_with('s') && (units[i].front() == '?' || static_cast<signed char>(units[i].front()) < 0);
    values[i] *= nanoseconds_in(garbled ? "us" : units[i]).value_or(1);
    if (garbled || nanoseconds_in(units[i])) units[i] = profile::events::kTime;
  }
  return Measurement{name, units[1], std::string(units[1] == profile::events::kTime ? kNanoseconds : "count"),
                     values[1], (values[2] - values[0]) / kErrorsInAnInterval};
}

// "test parse ... bench:   1,210 ns/iter (+/- 4)", from --output-format bencher, or from Rust's own harness.
std::optional<Measurement> parse_bencher_line(std::string_view line) {
  static const RE2 pattern(R"((?:test (.*\S) +\.\.\. )?bench: +([\d,.]+) (\w+)/iter.*)", RE2::Latin1);
  std::string name;
  std::string digits;
  std::string unit;
  if (!contains(line, "bench:") || !RE2::FullMatch(piece_of(line), pattern, &name, &digits, &unit)) return std::nullopt;
  const auto value = parse_number<double>(replace_all(digits, ",", ""));
  if (!value) return std::nullopt;
  const auto scale = nanoseconds_in(unit);
  return Measurement{name, scale ? std::string(profile::events::kTime) : unit,
                     std::string(scale ? kNanoseconds : "count"), *value * scale.value_or(1)};
}

std::optional<Measurement> parse_criterion_line(std::string_view line) {
  // On a terminal, the result overwrites the progress.
  line = trim(line.substr(line.rfind('\r') + 1));
  auto measurement = parse_time_line(line);
  return measurement ? measurement : parse_bencher_line(line);
}

constexpr std::string_view kBenchmarking = "Benchmarking ";
constexpr std::string_view kWarmingUp = ": Warming up for ";

bool announces_benchmark(std::string_view line) {
  return line.starts_with(kBenchmarking) && contains(line, kWarmingUp);
}

// "Benchmarking parse: Collecting 100 samples in estimated 5.0 s"
std::optional<size_t> announced_samples(std::string_view line) {
  static const RE2 pattern(R"(: Collecting (\d+) samples in )", RE2::Latin1);
  size_t samples = 0;
  return RE2::PartialMatch(piece_of(line), pattern, &samples) ? std::optional(samples) : std::nullopt;
}

}  // namespace

bool sniff_criterion_text(TextHead head) {
  return std::ranges::any_of(
      head, [](std::string_view line) { return announces_benchmark(line) || parse_criterion_line(line); });
}

ResultFile read_criterion_text(TextInput& input) {
  ResultFile file{.format = "criterion"};
  std::string previous;
  std::string running;  // It was announced, and has no result yet.
  size_t samples = 0;
  const auto fail_running = [&] {
    if (!running.empty()) file.failures[std::exchange(running, {})] = "it started, but has no result";
  };
  for (std::string_view line; input.next(line);) {
    samples = announced_samples(line).value_or(samples);
    if (auto measurement = parse_criterion_line(line)) {
      measurement->runs = std::exchange(samples, 0);
      if (measurement->benchmark.empty())
        measurement->benchmark = contains(line, "bench:") && !running.empty() ? running : previous;
      running.clear();
      file.measurements.push_back(std::move(*measurement));
    } else if (contains(line, "time:") && contains(line, " [") && !contains(line, "%") && !running.empty()) {
      throw input.error("expected three times in brackets", line);
    } else if (announces_benchmark(line)) {
      fail_running();
      running = line.substr(kBenchmarking.size(), line.find(kWarmingUp) - kBenchmarking.size());
    } else if (line.starts_with("error: bench failed") || line.starts_with("error: could not compile")) {
      // The benchmarks that cargo never reached must not pass as removed.
      fail_running();
      if (file.failures.empty()) file.failures["cargo bench"] = line;
    } else if (line.starts_with("test ") && contains(line, " ... ignored")) {
      file.passed_over[std::string(trim(line.substr(5, line.find(" ...") - 5)))] = "it was ignored";
    } else if (line.starts_with("test ") && contains(line, " ...") && !line.ends_with(" ok")) {
      // A warning or a panic came between the name and the result.
      fail_running();
      running = trim(line.substr(5, line.find(" ...") - 5));
    }
    if (!line.empty()) previous = trim(line.substr(line.rfind('\r') + 1));
  }
  fail_running();
  return file;
}

}  // namespace whyslow::formats
