#pragma once

#include <functional>

#include "bot/fetch.h"
#include "bot/jobs.h"
#include "bot/sandbox.h"
#include "bot/settings.h"
#include "forge/github/auth.h"

namespace whyslow::bot {

// Runs the jobs, one at a time, so that each has the machine to itself.
class Worker {
 public:
  Worker(const Settings& settings, SharedQueue& queue, github::ForgeAuth& access, const Sandbox& sandbox, Log log);

  // False if there was nothing to do.
  bool run_next();

 private:
  void recover();
  void attempt(const Job& job, JobLog& log);
  void queue_earlier_commits(const Job& job, const Fetched& fetched);
  void try_again(const Job& job, const Error& error);
  SandboxSpec confine(const Job& job, const RepositoryConfig& served, const Fetched& fetched);
  void keep_results(const Job& job, const Fetched& fetched);
  bool is_still_wanted(const Job& job);
  void end(const Job& job, const Outcome& outcome);

  const Settings& settings_;
  SharedQueue& queue_;
  github::ForgeAuth& access_;
  const Sandbox& sandbox_;
  Log log_;
  store::Database history_;  // Its own, since storing a result takes a while.
  sys::Path folder_;
};

}  // namespace whyslow::bot
