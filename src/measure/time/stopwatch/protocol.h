#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// Between whyslow and its stopwatch program, over a packet socket that is the latter's standard input.
namespace whyslow::measure::stopwatch {

inline constexpr size_t kMostCounters = 4;
inline constexpr size_t kLongestRequest = size_t{128} * 1024;

// Followed by the folder, the arguments and the variables, each ended by a NUL. The three standard streams
// come with it as descriptors.
struct Request {
  uint32_t arguments;
  uint32_t variables;
  int32_t cpu;  // -1 for any.
};

// Sent when the program has ended, and if it left processes behind, again when they have.
struct Report {
  enum Outcome : int32_t { kExited, kCannotEnterFolder, kCannotPin, kCannotExecute } outcome;
  int32_t value;  // The wait status, or errno.
  int64_t nanoseconds;
  bool all_ended;  // Then the rest is for all processes together.
  int64_t user_nanoseconds;
  int64_t system_nanoseconds;
  int64_t max_rss_bytes;
  int64_t page_faults;
  int64_t queued_nanoseconds;                   // Of the first thread: ready to run, but without a processor.
  std::array<int64_t, kMostCounters> counters;  // -1 where one did not count.
};

}  // namespace whyslow::measure::stopwatch
