// Starts and times programs for whyslow. It is a program of its own, using only the C library, because a child's
// peak memory starts at its parent's, and a large parent is slow to fork. Its arguments are the performance
// counters to read, each as TYPE:CONFIG.

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <utility>

#include "measure/time/stopwatch/protocol.h"

namespace whyslow::measure::stopwatch {
namespace {

constexpr int kControl = STDIN_FILENO;
constexpr int64_t kBillion = 1'000'000'000;

using Streams = std::array<int, 3>;

// Written by the child.
struct Start {
  int64_t time;
  Report::Outcome outcome;
  int error;
};

int64_t now() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * kBillion) + time.tv_nsec;
}

int64_t nanoseconds_in(timeval time) { return (time.tv_sec * kBillion) + (time.tv_usec * 1000); }

// Off in this process. Each child's copy starts at its exec, and is added to ours when it ends.
//
// It serves one run. When a child runs straight after its parent, the kernel may hand it the original in place of the
// copy, and then the counter ends with that child.
class Counter {
 public:
  Counter() = default;
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter() {
    if (fd_ >= 0) ::close(fd_);
  }

  void open(const char* name) {
    perf_event_attr attributes{};
    char* rest = nullptr;
    attributes.type = static_cast<uint32_t>(std::strtoul(name, &rest, 10));
    attributes.config = *rest == ':' ? std::strtoull(rest + 1, nullptr, 10) : 0;
    attributes.size = sizeof attributes;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = attributes.inherit = attributes.enable_on_exec = 1;
    attributes.exclude_kernel = attributes.exclude_hv = 1;
    fd_ = static_cast<int>(::syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  }

  // Scaled up if the counter had to take turns with others.
  int64_t total() const {
    struct {
      uint64_t count;
      uint64_t enabled;
      uint64_t running;
    } reading{};
    if (fd_ < 0 || ::read(fd_, &reading, sizeof reading) != sizeof reading || reading.running == 0) return -1;
    const double scale = static_cast<double>(reading.enabled) / static_cast<double>(reading.running);
    return static_cast<int64_t>(static_cast<double>(reading.count) * scale);
  }

 private:
  int fd_ = -1;
};

struct Message {
  Request request;
  std::array<char, kLongestRequest> strings;
};

// Static, so that only the pages in use take memory.
Message message;
std::array<char*, kLongestRequest + 2> pointers;

bool receive(Streams& streams) {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Streams))> control{};
  iovec part{&message, sizeof message};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  if (::recvmsg(kControl, &header, MSG_CMSG_CLOEXEC) <= 0 || CMSG_FIRSTHDR(&header) == nullptr) return false;
  std::memcpy(streams.data(), CMSG_DATA(CMSG_FIRSTHDR(&header)), sizeof streams);
  char* text = message.strings.data();
  char** pointer = pointers.data();
  for (const uint32_t count : {message.request.arguments, message.request.variables}) {
    for (uint32_t i = 0; i < count; ++i) *pointer++ = text += std::strlen(text) + 1;
    *pointer++ = nullptr;
  }
  return true;
}

bool pin_to(int cpu) {
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  return ::sched_setaffinity(0, sizeof only, &only) == 0;
}

[[noreturn]] void become_program(const Streams& streams, Start& start) {
  for (int fd = 0; fd < 3; ++fd) ::dup2(streams[fd], fd);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  if (::chdir(message.strings.data()) != 0) {
    start.outcome = Report::kCannotEnterFolder;
  } else if (message.request.cpu >= 0 && !pin_to(message.request.cpu)) {
    start.outcome = Report::kCannotPin;
  } else {
    // The clock starts here, so the fork is not timed.
    start.outcome = Report::kExited;
    start.time = now();
    ::execve(pointers[0], pointers.data(), &pointers[message.request.arguments + 1]);
    start.outcome = Report::kCannotExecute;
  }
  start.error = errno;
  ::_exit(127);
}

// The child borrows our memory until its exec, which saves copying it. It has its own stack.
pid_t start_program(const Streams& streams, Start& start) {
  alignas(16) static std::array<char, 16384> stack;
  std::pair arguments(&streams, &start);
  const auto child = [](void* pointer) -> int {
    const auto [child_streams, child_start] = *static_cast<decltype(arguments)*>(pointer);
    become_program(*child_streams, *child_start);
  };
  return ::clone(child, stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, &arguments);
}

void send_report(const Report& report) { ::send(kControl, &report, sizeof report, MSG_NOSIGNAL); }

// The second number of a process's schedstat, which lasts until the process is reaped.
int64_t queued_nanoseconds(pid_t pid) {
  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "/proc/%d/schedstat", pid);
  const int file = ::open(text.data(), O_RDONLY | O_CLOEXEC);
  text = {};
  const char* space = ::read(file, text.data(), text.size() - 1) > 0 ? std::strchr(text.data(), ' ') : nullptr;
  ::close(file);
  return space == nullptr ? 0 : std::strtoll(space, nullptr, 10);
}

// Orphans come to us, so this sees every process that the program started.
Report run_program(const Streams& streams) {
  Start start{now(), Report::kExited, 0};
  const pid_t child = start_program(streams, start);
  Report total{.outcome = Report::kCannotExecute, .value = errno};
  for (const int fd : streams) ::close(fd);
  int status = 0;
  rusage usage{};
  for (siginfo_t ended{}; ::waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT | __WALL) == 0;) {
    const int64_t elapsed = now() - start.time;
    if (ended.si_pid == child) total.queued_nanoseconds = queued_nanoseconds(child);
    ::wait4(ended.si_pid, &status, __WALL, &usage);
    if (ended.si_pid == child) {
      total.outcome = start.outcome;
      total.value = start.outcome == Report::kExited ? status : start.error;
      total.nanoseconds = elapsed;
      siginfo_t other{};
      if (::waitid(P_ALL, 0, &other, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) send_report(total);
    }
    total.user_nanoseconds += nanoseconds_in(usage.ru_utime);
    total.system_nanoseconds += nanoseconds_in(usage.ru_stime);
    total.max_rss_bytes = std::max<int64_t>(total.max_rss_bytes, usage.ru_maxrss * 1024);
    total.page_faults += usage.ru_minflt + usage.ru_majflt;
  }
  total.all_ended = true;
  return total;
}

int serve(int argc, char** argv) {
  // A signal for the whole job reaches us too.
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, nullptr);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (Streams streams{}; receive(streams);) {
    std::array<Counter, kMostCounters> counters;
    for (size_t i = 0; i < counters.size() && i + 1 < static_cast<size_t>(argc); ++i) counters[i].open(argv[i + 1]);
    Report report = run_program(streams);
    for (size_t i = 0; i < counters.size(); ++i) report.counters[i] = counters[i].total();
    send_report(report);
  }
  return 0;
}

}  // namespace
}  // namespace whyslow::measure::stopwatch

int main(int argc, char** argv) { return whyslow::measure::stopwatch::serve(argc, argv); }
