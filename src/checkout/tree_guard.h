#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include "checkout/tree_snapshot.h"

namespace whyslow::checkout {

// Has every run in a checkout start from the files that the build left.
//
// Most benchmarks only read, so runs share the tree, and it is looked at after each. If it has changed while several
// ran, none of them can be trusted, and nobody knows which of them wrote: the files are put back, and each runs again
// by itself. One that changes the tree when alone is a writer, and from then on gets it to itself.
class TreeGuard {
 public:
  explicit TreeGuard(const sys::Path& root) : snapshot_(root) {}

  // After a build, while nothing runs: what is there at the next run is what all runs start from.
  void accept_changes();
  // Spares it, and the others, the runs that it takes to find that out.
  void expect_writes_of(const std::string& benchmark);
  // `work` may be called again. From any thread.
  void run(const std::string& benchmark, const std::function<void()>& work);
  // Whether the tree holds nothing that a run left, after putting back what it can.
  bool settle();

 private:
  struct Visit {
    bool is_exclusive = false;
    bool had_company = false;
    uint64_t number = 0;
  };

  Visit enter(const std::string& benchmark, Visit visit);
  // False if the run must be repeated.
  bool leave(const std::string& benchmark, const Visit& visit);
  void restore();

  std::mutex mutex_;
  std::condition_variable free_;
  TreeSnapshot snapshot_;
  bool has_snapshot_ = false;
  bool is_dirty_ = false;  // Nobody enters until it is restored.
  bool is_taken_ = false;  // By one run for itself.
  size_t running_ = 0;
  uint64_t visits_ = 0;
  std::set<std::string> writers_;
  std::set<std::string> cold_runs_;  // Those that have had their chance to fill a cache of code.
  std::map<std::string, unsigned> clean_runs_;
  std::optional<std::string> unchecked_;  // The benchmark whose last runs were taken on trust.
};

}  // namespace whyslow::checkout
