#include "measure/time/stopwatch.h"

#include <gtest/gtest.h>
#include <linux/perf_event.h>

namespace whyslow::measure {
namespace {

TimedRun lap_of(Stopwatch& stopwatch, const std::string& script) {
  stopwatch.start({.argv = {"/bin/sh", "-c", script}, .cwd = "/", .env = sys::Environment()}, {});
  EXPECT_TRUE(stopwatch.wait_for_all({}));
  EXPECT_TRUE(stopwatch.wait({})->succeeded());
  return stopwatch.timed_run();
}

// A software counter takes the same path as the hardware's, which virtual machines lack.
TEST(Stopwatch, CountsEachRunApartWithItsChildren) {
  const std::array<PerfCounter, 2> counters{
      {{"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}, {"nonsense", PERF_TYPE_SOFTWARE, 9999}}};
  Stopwatch stopwatch(counters);
  const TimedRun many = lap_of(stopwatch, "for i in 1 2 3 4 5 6 7 8 9 10; do /bin/true; done");
  if (many.counters.empty()) GTEST_SKIP() << "perf_event_open is not allowed here";
  const TimedRun one = lap_of(stopwatch, ":");
  EXPECT_GT(one.counters.at("faults"), 10);
  EXPECT_GT(many.counters.at("faults"), 5 * one.counters.at("faults"));
  EXPECT_FALSE(one.counters.contains("nonsense"));
}

TEST(Stopwatch, PeakMemoryDoesNotStartAtOurs) {
  const std::string ballast(size_t{64} << 20U, 'x');
  Stopwatch stopwatch;
  EXPECT_LT(lap_of(stopwatch, ":").max_rss_bytes, static_cast<double>(ballast.size()) / 16);
}

}  // namespace
}  // namespace whyslow::measure
