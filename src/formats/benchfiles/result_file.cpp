#include "formats/benchfiles/result_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "formats/benchfiles/result_readers.h"
#include "formats/common/unreadable.h"
#include "sys/compression.h"

namespace whyslow::formats {
namespace {

// Two suites in one log may use one name, and hyperfine may be given a command twice.
void number_repeated_names(ResultFile& file, const std::string& name) {
  std::map<std::pair<std::string, std::string>, int> uses;
  bool warned = false;
  for (Measurement& measurement : file.measurements) {
    const std::string plain = measurement.benchmark;
    for (int use = 0; (use = ++uses[{measurement.benchmark, measurement.event}]) > 1;) {
      measurement.benchmark = fmt::format("{} #{}", measurement.benchmark, use);
    }
    if (measurement.benchmark == plain || std::exchange(warned, true)) continue;
    file.warnings.add(numbering_warning(name, plain));
  }
}

void check_measurement(Measurement& measurement, const std::string& name) {
  if (measurement.benchmark.empty() || !(measurement.value >= 0 && measurement.value < 0x1p63)) {
    throw input_error(measurement.benchmark.empty() ? name + " has a benchmark with no name"
                                                    : fmt::format("{}: the {} of {} is {}", name, measurement.event,
                                                                  printable(measurement.benchmark), measurement.value),
                      "Every benchmark needs a name, and a cost from 0 to 2^63.");
  }
  if (!std::isfinite(measurement.standard_error.value_or(0))) measurement.standard_error.reset();
}

ResultFile checked_results(ResultFile file, const std::string& name) {
  if (file.measurements.empty() && file.failures.empty() && file.passed_over.empty()) {
    throw input_error(name + " holds no measurement",
                      "Check that the filter matched a benchmark, and that the file has its runs or their mean.");
  }
  for (Measurement& measurement : file.measurements) check_measurement(measurement, name);
  for (auto& [benchmark, steady] : file.steady_exits) {
    for (Measurement& measurement : steady.measurements) check_measurement(measurement, name);
  }
  if (std::ranges::any_of(file.measurements, [](const Measurement& one) { return one.value >= 0x1p53; }))
    file.warnings.add(WarningCode::kRounded,
                      name + " has values from 2^53 up, of which only the first 15 digits are kept.");
  number_repeated_names(file, name);
  return file;
}

}  // namespace

Warning numbering_warning(const std::string& file, std::string_view benchmark) {
  return {
      WarningCode::kAmbiguousInput,
      fmt::format("{} has several benchmarks named {}, so the later ones are numbered.", file, printable(benchmark))};
}

std::optional<double> nanoseconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 11> kUnits{{{"ps", 1e-3},
                                                                        {"ns", 1},
                                                                        {"us", 1e3},
                                                                        {"\xc2\xb5s", 1e3},
                                                                        {"\xce\xbcs", 1e3},
                                                                        {"ms", 1e6},
                                                                        {"s", 1e9},
                                                                        {"nanoseconds", 1},
                                                                        {"microseconds", 1e3},
                                                                        {"milliseconds", 1e6},
                                                                        {"seconds", 1e9}}};
  const auto* const found = std::ranges::find(kUnits, unit, &std::pair<std::string_view, double>::first);
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

Measurement mean_of_runs(std::string benchmark, std::string_view event, std::span<const double> nanoseconds) {
  const auto count = static_cast<double>(nanoseconds.size());
  const double mean = std::accumulate(nanoseconds.begin(), nanoseconds.end(), 0.0) / count;
  double squares = 0;
  for (const double value : nanoseconds) squares += (value - mean) * (value - mean);
  return {std::move(benchmark),
          std::string(event),
          std::string(kNanoseconds),
          mean,
          count > 1 ? std::optional(std::sqrt(squares / (count - 1) / count)) : std::nullopt,
          nanoseconds.size()};
}

std::optional<ResultFile> read_results_if_any(TextInput& input, Sniffing sniffing) {
  if (sniff_result_json(input.head())) return checked_results(read_result_json(input), input.name());
  if (sniff_criterion_text(input.head())) return checked_results(read_criterion_text(input), input.name());
  if (sniff_result_csv(input.head(), sniffing)) return checked_results(read_result_csv(input), input.name());
  return std::nullopt;
}

ResultFile read_result_file(const sys::Path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    return checked_results(read_criterion_folder(path), path.string());
  }
  sys::ByteStream bytes = sys::decompress(sys::ByteStream::open(path));
  constexpr size_t kSignatureSize = 512;
  refuse_by_signature(bytes.peek(kSignatureSize), bytes.name());
  TextInput input(std::move(bytes));
  if (auto file = read_results_if_any(input, Sniffing::kLenient)) return std::move(*file);
  const Error unknown = unknown_text(input);
  throw input_error(std::ranges::all_of(input.head(), &std::string_view::empty)
                        ? unknown.what()
                        : input.name() + " holds no benchmark results that whyslow knows",
                    "Give the JSON of Google Benchmark or hyperfine, Criterion's output, JSON or folder, or a CSV of "
                    "names and counts.",
                    unknown.detail());
}

}  // namespace whyslow::formats
