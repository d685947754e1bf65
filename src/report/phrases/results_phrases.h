#pragma once

#include <string>

#include "results/results.h"

// The parts of one result's row, as plain text for any format. Each is empty where it does not apply.
namespace whyslow::report {

// To four digits, in the unit that suits `scale_of`.
std::string describe_quantity(double value, double scale_of, std::string_view unit);

// "25,480,112", "12.34 ms" or "3.500 MiB"; "-" for a value that is not known.
std::string describe_base(const results::Result& result);
std::string describe_candidate(const results::Result& result);

std::string interval_title();
std::string describe_interval(const results::Result& result);
// "54 pairs", and for an inconclusive result the smallest change that could have been seen.
std::string describe_sampling(const results::Result& result);
// "+0.30% without noise", where that differs from the plain change.
std::string describe_steady_change(const results::Result& result);
// What the numbers alone do not say.
std::string describe_remarks(const results::Result& result);
// Whether a comparison has anything to say of this event.
bool is_worth_showing(const results::Result& result);
// "+1.234 ms time".
std::string describe_timed_change(const results::Result& result);

// Work a second for time; for instructions, how many it takes for each byte or item.
struct Throughput {
  std::string unit;
  std::optional<double> base;
  double candidate = 0;
};
std::optional<Throughput> throughput_of(const results::Result& result);
std::string describe_throughput(const results::Result& result);

}  // namespace whyslow::report
