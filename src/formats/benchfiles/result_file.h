#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/warning.h"
#include "sys/files.h"

// What other benchmark tools measured: Google Benchmark, hyperfine, Criterion and CSV.
namespace whyslow::formats {

// One event of one benchmark. A file has each pair once.
struct Measurement {
  std::string benchmark;
  std::string event;  // time, cpu_time, max_rss, instructions, or the heading of a CSV's column.
  std::string unit;   // "nanoseconds", "bytes", "count" or "fraction".
  double value = 0;   // Finite and not negative. A time is that of one iteration, and may be below a nanosecond.
  std::optional<double> standard_error;  // Of the value, where the file tells.
  size_t runs = 0;                       // That the error was estimated from; 0 if unknown.
};

// A command that ended with the same non-zero status in every run. Some, such as diff and linters, are meant to.
struct SteadyExit {
  int64_t status = 0;
  std::vector<Measurement> measurements;
};

struct ResultFile {
  std::string format;  // "google-benchmark", "hyperfine", "criterion" or "csv".
  std::vector<Measurement> measurements;
  std::map<std::string, std::string> failures;     // Why a benchmark has no measurement, by its name.
  std::map<std::string, SteadyExit> steady_exits;  // Of some of the failures.
  // Names without a value that are no failure in themselves, with the reason: skipped benchmarks, and lines that may
  // be a title or a total. They matter where another file has a value for them.
  std::map<std::string, std::string> passed_over;
  std::set<std::string> left_over;             // From an earlier run than the rest, and so not among the measurements.
  std::vector<std::string> columns;            // The events that a table's header names, even those with no value.
  std::string unterminated;                    // The benchmark whose value ends the file, if no line end follows it.
  bool accumulates = false;                    // A run leaves the results of earlier runs in it.
  std::map<std::string, std::string> machine;  // What the file says of it: host_name, num_cpus and the like.
  bool nameless = false;                       // The file holds one benchmark, whose name was taken from its path.
  Warnings warnings;
};

// A file, "-" for standard input, or a folder that Criterion wrote. It names at least one benchmark.
ResultFile read_result_file(const sys::Path& path);

}  // namespace whyslow::formats
