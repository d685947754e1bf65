#pragma once

#include <map>
#include <optional>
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
};

struct ResultFile {
  std::string format;  // "google-benchmark", "hyperfine", "criterion" or "csv".
  std::vector<Measurement> measurements;
  std::map<std::string, std::string> failures;  // Why a benchmark has no measurement, by its name.
  std::map<std::string, std::string> machine;   // What the file says of it: host_name, num_cpus and the like.
  bool nameless = false;                        // The file holds one benchmark, whose name was taken from its path.
  Warnings warnings;
};

// A file, "-" for standard input, or a folder that Criterion wrote. It has a measurement or a failure.
ResultFile read_result_file(const sys::Path& path);

}  // namespace whyslow::formats
