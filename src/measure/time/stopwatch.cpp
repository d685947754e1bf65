#include "measure/time/stopwatch.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "measure/time/stopwatch/protocol.h"

namespace whyslow::measure {
namespace {

sys::Path find_stopwatch() {
  if (auto found = sys::find_helper(Stopwatch::kProgram)) return *std::move(found);
  throw measurement_error("whyslow's stopwatch is missing from libexec/whyslow",
                          "Build or install bin/whyslow and libexec/whyslow together.");
}

Error stopwatch_lost() {
  return measurement_error("the process that times the command was lost",
                           "Check that the command does not kill its parent, and that memory is not short.");
}

std::string stopwatch_request(const sys::Command& command, std::optional<uint64_t> cpu) {
  const stopwatch::Request request{static_cast<uint32_t>(command.argv.size()),
                                   static_cast<uint32_t>(command.env->size()),
                                   cpu ? static_cast<int32_t>(std::min<uint64_t>(*cpu, INT32_MAX)) : -1};
  std::string bytes(reinterpret_cast<const char*>(&request), sizeof request);
  bytes.append(command.cwd.string()).push_back('\0');
  for (const std::string& word : command.argv) bytes.append(word).push_back('\0');
  for (const auto& [name, value] : *command.env) bytes.append(name).append("=").append(value).push_back('\0');
  if (bytes.size() <= stopwatch::kLongestRequest) return bytes;
  throw measurement_error("the command and its environment are longer than 128 KiB", "Put the command in a script.");
}

}  // namespace

std::span<const PerfCounter> hardware_counters() {
  static constexpr std::array<PerfCounter, stopwatch::kMostCounters> kCounters{
      {{"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
       {"native_instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
       {"branch_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
       {"cache_misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}}};
  return kCounters;
}

Stopwatch::Stopwatch(std::span<const PerfCounter> counters)
    : counters_(counters.begin(), counters.end()), null_(::open("/dev/null", O_RDWR | O_CLOEXEC)) {}

void Stopwatch::start_helper(bool foreground) {
  process_.reset();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw measurement_error("cannot make a socket: " + sys::last_error(), "Raise `ulimit -n`.");
  socket_ = sys::Fd(ends[0]);
  const sys::Fd far_end(ends[1]);
  sys::Command command{
      .argv = {find_stopwatch()}, .env = sys::Environment(), .input = far_end.get(), .foreground = foreground};
  for (const PerfCounter& counter : counters_)
    command.argv.push_back(fmt::format("{}:{}", counter.type, counter.config));
  process_.emplace(command);
}

pid_t Stopwatch::prepare(const sys::Command& command) {
  sys::throw_if_interrupted();
  // A signal may still be on its way to all below the old helper.
  if (std::exchange(signalled_, false) || !process_) start_helper(command.foreground);
  return process_->pid();
}

void Stopwatch::start(const sys::Command& command, std::optional<uint64_t> cpu) {
  prepare(command);
  std::string bytes = stopwatch_request(command, cpu);
  std::array streams{command.input, command.output, command.error};
  for (int& fd : streams) fd = fd == sys::Command::kNull ? null_.get() : fd;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof streams)> control{};
  iovec part{bytes.data(), bytes.size()};
  msghdr header{.msg_iov = &part, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&header);
  rights->cmsg_len = CMSG_LEN(sizeof streams);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), streams.data(), sizeof streams);
  program_ = command.argv.at(0);
  status_.reset();
  all_ended_ = false;
  timed_run_ = {};
  if (::sendmsg(socket_.get(), &header, MSG_NOSIGNAL) < 0) throw stopwatch_lost();
}

void Stopwatch::signal_all(int number) {
  signalled_ = true;
  process_->signal_all(number);
}

void Stopwatch::receive_report() {
  using stopwatch::Report;
  Report report{};
  const ssize_t size = ::recv(socket_.get(), &report, sizeof report, 0);
  if (size < 0 && errno == EINTR) return;
  if (size != sizeof report) throw stopwatch_lost();
  errno = report.value;
  switch (report.outcome) {
    case Report::kCannotEnterFolder:
      throw measurement_error(fmt::format("cannot run {} in its folder: {}", program_, sys::last_error()),
                              "Check that the folder exists by then.");
    case Report::kCannotPin:
      throw measurement_error(fmt::format("cannot pin {} to its CPU", program_),
                              "Give `cpu` a number that `taskset -cp $$` lists.");
    case Report::kCannotExecute:
      throw measurement_error(fmt::format("cannot start {}: {}", program_, sys::last_error()),
                              "Check that the file exists, is executable, and is a program for this machine.");
    case Report::kExited:
      status_ = WIFSIGNALED(report.value) ? sys::ExitStatus{.signal = WTERMSIG(report.value)}
                                          : sys::ExitStatus{.code = WEXITSTATUS(report.value)};
      timed_run_.nanoseconds = static_cast<double>(report.nanoseconds);
  }
  all_ended_ = report.all_ended;
  if (!all_ended_) return;
  timed_run_.user_nanoseconds = static_cast<double>(report.user_nanoseconds);
  timed_run_.system_nanoseconds = static_cast<double>(report.system_nanoseconds);
  timed_run_.queued_nanoseconds = static_cast<double>(report.queued_nanoseconds);
  timed_run_.page_faults = static_cast<double>(report.page_faults);
  timed_run_.max_rss_bytes = static_cast<double>(report.max_rss_bytes);
  for (size_t i = 0; i < counters_.size(); ++i) {
    if (report.counters.at(i) >= 0) timed_run_.counters[counters_[i].event] = static_cast<double>(report.counters[i]);
  }
}

std::optional<sys::ExitStatus> Stopwatch::wait(std::optional<sys::Seconds> timeout) {
  while (!status_ && sys::wait_readable(socket_.get(), timeout)) receive_report();
  return status_;
}

bool Stopwatch::wait_for_all(std::optional<sys::Seconds> timeout) {
  const sys::Deadline deadline(timeout);
  while (!all_ended_ && sys::wait_readable(socket_.get(), deadline.left())) receive_report();
  return all_ended_;
}

}  // namespace whyslow::measure
