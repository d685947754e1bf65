#pragma once

#include <atomic>

#include "bot/worker.h"

namespace whyslow::bot {

// Sends the outbox to GitHub. Each item can be repeated without harm, and stays in the database until it is done.
class OutboxSender {
 public:
  OutboxSender(const Settings& settings, SharedQueue& queue, github::ForgeAuth& access, Log log)
      : settings_(settings), queue_(queue), access_(access), log_(std::move(log)) {}

  // Has each repository looked at for what the webhook missed. From then on, run_next() repeats that.
  void plan_catching_up();
  // False if there was nothing to do, or GitHub is being left alone for now.
  bool run_next();
  int64_t failures() const { return failures_; }

 private:
  void perform(const OutboxItem& item, const RepositoryConfig& served);
  void catch_up(const github::Repository& repository, const RepositoryConfig& served);
  void report(int64_t job_id, const RepositoryConfig& served);

  const Settings& settings_;
  SharedQueue& queue_;
  github::ForgeAuth& access_;
  Log log_;
  sys::Deadline quiet_{sys::Seconds(0)};
  sys::Deadline next_catch_up_{sys::Seconds(0)};
  double last_pause_ = 0;
  std::atomic<int64_t> failures_ = 0;
};

}  // namespace whyslow::bot
