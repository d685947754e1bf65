#pragma once

#include <atomic>
#include <mutex>
#include <semaphore>

#include "checkout/progress.h"
#include "checkout/work_dir.h"
#include "config/config.h"
#include "profile/profile.h"

namespace whyslow::run {

struct Counted {
  std::map<std::string, profile::Profile> profiles;  // By role.
  std::map<std::string, std::optional<measure::Footprint>> footprints;
  std::vector<std::string> warnings;
  std::string region;  // That stood in for a harness's timer, if one had to.
};

// Counts benchmarks for any number of threads, no more than `jobs` at a time. A server and its client are one job.
class CountScheduler {
 public:
  CountScheduler(measure::Engine engine, unsigned jobs, checkout::Progress progress);

  measure::Engine engine() const { return engine_; }
  unsigned jobs() const { return jobs_; }
  void expect_benchmarks(size_t count) { expected_ = count; }
  void benchmark_done() { ++done_; }

  // These two count under all its counting measures. See RecordContext for `variation`.
  Counted count(const config::Benchmark& benchmark, const checkout::WorkDir& work_dir, unsigned variation);
  Counted count_with_footprints(const config::Benchmark& benchmark, const checkout::WorkDir& work_dir);
  // By role. Only whyslow's own engine can.
  std::map<std::string, measure::Misses> simulate_misses(config::Benchmark benchmark,
                                                         const checkout::WorkDir& work_dir);

 private:
  Counted in_turn(const config::Benchmark& benchmark, const checkout::WorkDir& work_dir, const std::string& status,
                  const std::function<Counted()>& work);
  std::unique_lock<std::mutex> hold(const std::string& resource);

  measure::Engine engine_;
  unsigned jobs_;
  checkout::Progress progress_;
  std::counting_semaphore<> slots_;
  std::mutex resources_mutex_;
  std::map<std::string, std::mutex> resources_;
  std::atomic<size_t> done_ = 0;
  size_t expected_ = 0;
};

}  // namespace whyslow::run
