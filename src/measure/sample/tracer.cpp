#include "measure/sample/tracer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <future>
#include <map>
#include <random>

#include "base/error.h"
#include "base/text.h"
#include "sys/kernel_files.h"

namespace whyslow::measure {
namespace {

#ifdef __x86_64__

using Clock = std::chrono::steady_clock;
using profile::Activity;

constexpr uint8_t kFramePointer = 6;
constexpr uint8_t kStackPointer = 7;

bool is_any_of(long call, std::initializer_list<long> calls) { return std::ranges::find(calls, call) != calls.end(); }

// What only another thread or program can end. Whatever else blocks is a timer, a disk or a lock.
Activity activity_when_blocked(long call) {
  return is_any_of(call,
                   {SYS_futex,         SYS_wait4,          SYS_waitid,   SYS_vfork,      SYS_clone,       SYS_clone3,
                    SYS_read,          SYS_readv,          SYS_write,    SYS_writev,     SYS_recvfrom,    SYS_recvmsg,
                    SYS_recvmmsg,      SYS_sendto,         SYS_sendmsg,  SYS_accept,     SYS_accept4,     SYS_poll,
                    SYS_ppoll,         SYS_select,         SYS_pselect6, SYS_epoll_wait, SYS_epoll_pwait, SYS_pause,
                    SYS_rt_sigsuspend, SYS_rt_sigtimedwait})
             ? Activity::kBlocked
             : Activity::kWaiting;
}

// An interruption would end a transfer early, or is not noticed until the call returns.
bool may_interrupt(long call) {
  return is_any_of(
      call, {SYS_futex, SYS_wait4, SYS_waitid, SYS_nanosleep, SYS_clock_nanosleep, SYS_read, SYS_accept, SYS_accept4,
             SYS_poll, SYS_ppoll, SYS_select, SYS_pselect6, SYS_epoll_wait, SYS_epoll_pwait, SYS_flock, SYS_fcntl});
}

symbols::Registers registers_at(uint64_t instruction, uint64_t stack) {
  symbols::Registers registers{
      .instruction = instruction, .stack_pointer = kStackPointer, .frame_pointer = kFramePointer};
  registers.set(kStackPointer, stack);
  return registers;
}

symbols::Registers in_dwarf_order(const user_regs_struct& cpu) {
  symbols::Registers registers = registers_at(cpu.rip, cpu.rsp);
  unsigned number = 0;
  for (const uint64_t value : {cpu.rax, cpu.rdx, cpu.rcx, cpu.rbx, cpu.rsi, cpu.rdi, cpu.rbp, cpu.rsp, cpu.r8, cpu.r9,
                               cpu.r10, cpu.r11, cpu.r12, cpu.r13, cpu.r14, cpu.r15}) {
    registers.set(number++, value);
  }
  return registers;
}

pid_t process_of(pid_t thread) {
  constexpr std::string_view kKey = "\nTgid:";
  const std::string status = sys::read_if_readable(fmt::format("/proc/{}/status", thread));
  const size_t at = status.find(kKey);
  return at == std::string::npos ? thread : static_cast<pid_t>(std::strtol(&status[at + kKey.size()], nullptr, 10));
}

// Breaks this thread out of its wait, so that one wait serves for both the traced threads and the clock.
class Alarm {
 public:
  Alarm() {
    struct sigaction action{};
    action.sa_handler = [](int) {};
    ::sigaction(SIGRTMIN, &action, nullptr);
    sigevent event{.sigev_signo = SIGRTMIN, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = ::gettid();
    if (::timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0)
      throw measurement_error("cannot make a timer: " + sys::last_error(), "Raise `ulimit -i`.");
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { ::timer_delete(timer_); }

  // It goes on ringing, in case the first ring comes just before the wait.
  void ring_after(std::chrono::nanoseconds delay) const {
    const timespec time{delay.count() / 1'000'000'000, delay.count() % 1'000'000'000};
    const itimerspec setting{time, time};
    ::timer_settime(timer_, 0, &setting, nullptr);
  }

 private:
  timer_t timer_{};
};

class TraceLoop {
 public:
  TraceLoop(pid_t ancestor, sys::Seconds period, TraceObserver& observer)
      : ancestor_(ancestor), period_(period), observer_(observer) {
    constexpr long kOptions =
        PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
    // The thread that traced it last may still be letting go: that comes after the moment at which it can be joined.
    constexpr int kAttempts = 200;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      if (attempt > 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(attempt / 20) + std::chrono::microseconds(100));
      if (::ptrace(PTRACE_SEIZE, ancestor, 0L, kOptions) == 0) return;
    }
    throw measurement_error("the program cannot be traced: " + sys::last_error(),
                            "Allow ptrace: kernel.yama.ptrace_scope must be 0 or 1, and no debugger may be attached.");
  }

  void run(const std::atomic<bool>& stopping) {
    schedule_tick();
    while (!stopping) {
      int status = 0;
      const pid_t thread = ::waitpid(-1, &status, __WALL | __WNOTHREAD);
      if (thread < 0 && errno != EINTR) return;
      if (thread > 0) on_event(thread, status);
      if (!in_tick_ && Clock::now() >= next_tick_) begin_tick();
      if (in_tick_ && unanswered_ == 0) end_tick();
    }
  }

 private:
  using Place = std::pair<uint64_t, uint64_t>;  // The instruction and the stack pointer.

  struct Thread {
    pid_t process = 0;
    sys::Fd state_file;
    bool sampled = true;                  // Not before the program starts, nor once the thread is exiting.
    std::optional<Activity> interrupted;  // Until it stops: what it was doing.
    std::map<Place, ThreadState> blocked_at;
  };

  Thread& thread_of(pid_t id) {
    const auto [entry, is_new] = threads_.try_emplace(id);
    if (!is_new) return entry->second;
    entry->second.process = process_of(id);
    entry->second.state_file = sys::Fd(::open(fmt::format("/proc/{}/syscall", id).c_str(), O_RDONLY | O_CLOEXEC));
    entry->second.sampled = has_started_ && id != ancestor_;
    return entry->second;
  }

  void drop(pid_t id) {
    const auto found = threads_.find(id);
    if (found == threads_.end()) return;
    if (found->second.interrupted) --unanswered_;
    threads_.erase(found);
  }

  void on_event(pid_t id, int status) {
    if (!WIFSTOPPED(status)) {
      observer_.forget(id);
      return drop(id);
    }
    const int event = status >> 16;
    const long signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_EXEC) on_exec(id);
    Thread& thread = thread_of(id);
    // Any stop uses up a pending interruption.
    if (thread.interrupted) answer(id, thread);
    if (event == PTRACE_EVENT_EXIT) thread.sampled = false;
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
      ::ptrace(PTRACE_LISTEN, id, 0L, 0L);  // Stopped by a signal, and stays so.
    } else {
      ::ptrace(PTRACE_CONT, id, 0L, event == 0 ? signal : 0L);
    }
  }

  void on_exec(pid_t id) {
    unsigned long former_id = 0;
    ::ptrace(PTRACE_GETEVENTMSG, id, 0L, &former_id);
    drop(static_cast<pid_t>(former_id));
    drop(id);
    observer_.forget(id);
    if (!std::exchange(has_started_, true)) last_tick_ = Clock::now();
  }

  void answer(pid_t id, Thread& thread) {
    const Clock::time_point stopped = Clock::now();
    const Activity activity = *std::exchange(thread.interrupted, std::nullopt);
    --unanswered_;
    user_regs_struct cpu{};
    if (::ptrace(PTRACE_GETREGS, id, 0L, &cpu) != 0) return;
    const bool in_call = static_cast<long>(cpu.orig_rax) >= 0;
    ThreadState state{thread.process, id, activity, in_dwarf_order(cpu)};
    if (!in_call) state.activity = Activity::kRunning;
    if (in_call && activity == Activity::kRunning) state.activity = Activity::kSystemCall;
    if (in_call && activity != Activity::kRunning) thread.blocked_at[{cpu.rip, cpu.rsp}] = state;
    // A few calls, such as epoll_wait, fail where the others start again. This code has the kernel start them again
    // too, unless the program has a signal to handle.
    constexpr long kRestartUnlessHandled = -514;
    if (in_call && static_cast<long>(cpu.rax) == -EINTR) {
      cpu.rax = kRestartUnlessHandled;
      ::ptrace(PTRACE_SETREGS, id, 0L, &cpu);
    }
    observer_.see(state);
    if (activity == Activity::kRunning) held_ = std::max(held_, Clock::now() - stopped);
  }

  // The file reads "running", or the call's number, its arguments if it has any, and the two pointers.
  std::optional<Activity> look_without_stopping(pid_t id, const Thread& thread) {
    std::array<char, 256> text{};
    const ssize_t size = ::pread(thread.state_file.get(), text.data(), text.size() - 1, 0);
    const std::vector<std::string_view> words =
        split(trim({text.data(), static_cast<size_t>(std::max(size, 0L))}), ' ');
    if (words.size() < 3) return Activity::kRunning;
    const auto number = [](std::string_view word) { return std::strtoull(std::string(word).c_str(), nullptr, 0); };
    const auto call = static_cast<long>(number(words.front()));
    const Place place{number(words.back()), number(words[words.size() - 2])};
    const auto known = thread.blocked_at.find(place);
    if (known == thread.blocked_at.end() && may_interrupt(call)) return activity_when_blocked(call);
    observer_.see(known != thread.blocked_at.end() ? known->second
                                                   : ThreadState{thread.process, id, activity_when_blocked(call),
                                                                 registers_at(place.first, place.second)});
    return std::nullopt;
  }

  void begin_tick() {
    in_tick_ = true;
    std::vector<std::pair<pid_t, Activity>> to_stop;
    for (const auto& [id, thread] : threads_) {
      if (const auto activity = thread.sampled ? look_without_stopping(id, thread) : std::nullopt)
        to_stop.emplace_back(id, *activity);
    }
    for (const auto& [id, activity] : to_stop) {
      if (::ptrace(PTRACE_INTERRUPT, id, 0L, 0L) != 0) continue;
      threads_.at(id).interrupted = activity;
      ++unanswered_;
    }
  }

  // A thread that is long in the kernel answers late, and so gets all of that time.
  void end_tick() {
    const Clock::time_point now = Clock::now();
    const Clock::duration elapsed = now - std::exchange(last_tick_, now) - std::exchange(held_, {});
    observer_.end_tick(std::max(0.0, std::chrono::duration<double, std::nano>(elapsed).count()));
    in_tick_ = false;
    schedule_tick();
  }

  // At random, so as not to march in step with a loop of the program's.
  void schedule_tick() {
    const auto delay = std::chrono::duration_cast<std::chrono::nanoseconds>(
        period_ * std::uniform_real_distribution(0.5, 1.5)(random_));
    next_tick_ = Clock::now() + delay;
    alarm_.ring_after(delay);
  }

  pid_t ancestor_;
  sys::Seconds period_;
  TraceObserver& observer_;
  Alarm alarm_;
  std::minstd_rand random_{std::random_device()()};
  std::map<pid_t, Thread> threads_;
  bool has_started_ = false;

  Clock::time_point last_tick_ = Clock::now();
  Clock::time_point next_tick_;
  bool in_tick_ = false;
  size_t unanswered_ = 0;
  Clock::duration held_{};  // How long this tick kept the program from running.
};

#else

struct TraceLoop {
  TraceLoop(pid_t /*ancestor*/, sys::Seconds /*period*/, TraceObserver& /*observer*/) {
    throw measurement_error("wall-clock samples need x86-64", "Add `samples` to the measures, to have perf's.");
  }
  void run(const std::atomic<bool>& /*stopping*/) {}
};

#endif

}  // namespace

Tracer::Tracer(pid_t ancestor, sys::Seconds period, TraceObserver& observer) {
  std::promise<bool> attached;
  std::future<bool> answer = attached.get_future();
  // When the thread ends, the kernel lets go of all that it traced.
  thread_ = std::thread([=, this, &observer, attached = std::move(attached)]() mutable {
    std::optional<TraceLoop> loop;
    try {
      loop.emplace(ancestor, period, observer);
      attached.set_value(true);
      loop->run(stopping_);
    } catch (...) {
      error_ = std::current_exception();
      if (!loop) attached.set_value(false);
    }
  });
  if (!answer.get()) finish();
}

void Tracer::stop() {
  stopping_ = true;
  if (thread_.joinable()) thread_.join();
}

void Tracer::finish() {
  stop();
  if (error_) std::rethrow_exception(error_);
}

}  // namespace whyslow::measure
