#include "checkout/tree_guard.h"
#include <exception>
#include "base/error.h"
#include "sys/interrupt.h"

namespace whyslow::checkout {
namespace {

// Looking at a large tree takes longer than a short timed run, and a reader does not start to write after so many.
constexpr unsigned kRunsToTrust = 4;

}  // namespace

void TreeGuard::accept_changes() {
  const std::scoped_lock lock(mutex_);
  has_snapshot_ = is_dirty_ = false;
  unchecked_.reset();
}

void TreeGuard::expect_writes_of(const std::string& benchmark) {
  const std::scoped_lock lock(mutex_);
  writers_.insert(benchmark);
}

void TreeGuard::restore() {
  is_dirty_ = true;
  snapshot_.restore();
  is_dirty_ = false;
}

TreeGuard::Visit TreeGuard::enter(const std::string& benchmark, Visit visit) {
  std::unique_lock lock(mutex_);
  visit.is_exclusive |= writers_.contains(benchmark);
  const auto may_enter = [&] { return running_ == 0 || !(visit.is_exclusive || is_taken_ || is_dirty_); };
  while (!free_.wait_for(lock, std::chrono::milliseconds(50), may_enter)) sys::throw_if_interrupted();
  if (!has_snapshot_) snapshot_.take();
  has_snapshot_ = true;
  if (running_ == 0 && unchecked_ && unchecked_ != benchmark) {
    is_dirty_ |= snapshot_.has_changed();
    unchecked_.reset();
  }
  if (is_dirty_) restore();
  is_taken_ = visit.is_exclusive;
  visit.had_company = running_++ > 0;
  visit.number = ++visits_;
  return visit;
}

bool TreeGuard::leave(const std::string& benchmark, const Visit& visit) {
  const std::scoped_lock lock(mutex_);
  --running_;
  is_taken_ = false;
  free_.notify_all();
  const bool was_alone = !visit.had_company && visits_ == visit.number;
  if (was_alone && !visit.is_exclusive && clean_runs_[benchmark] >= kRunsToTrust) {
    unchecked_ = benchmark;
    return true;
  }
  if (!is_dirty_ && !snapshot_.has_changed()) {
    ++clean_runs_[benchmark];
    return true;
  }
  is_dirty_ = true;
  if (!was_alone) return false;
  // A run that had to compile its own code has measured the compiler.
  const bool was_cold = cold_runs_.insert(benchmark).second && snapshot_.adopt_code_caches();
  if (!was_cold) writers_.insert(benchmark);
  restore();
  return !was_cold;
}

void TreeGuard::run(const std::string& benchmark, const std::function<void()>& work) {
  for (Visit visit;; visit = {.is_exclusive = true}) {
    visit = enter(benchmark, visit);
    std::exception_ptr failure;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    if (!leave(benchmark, visit) && sys::interrupting_signal() == 0) continue;
    if (failure) std::rethrow_exception(failure);
    return sys::throw_if_interrupted();
  }
}

bool TreeGuard::settle() {
  const std::scoped_lock lock(mutex_);
  try {
    if (is_dirty_ || (std::exchange(unchecked_, std::nullopt) && snapshot_.has_changed())) restore();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace whyslow::checkout
