#include "measure/sample/perf_record.h"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <csignal>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "profile/events.h"
#include "sys/disk_space.h"

namespace whyslow::measure {
namespace {

using Method = CallGraph::Method;

constexpr const char* kInstallPerf =
    "Install it: `sudo apt install linux-perf` on Debian, `sudo apt install linux-tools-$(uname -r)` on Ubuntu.";

bool may_open_clock(bool with_kernel) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.size = sizeof attributes;
  attributes.config = PERF_COUNT_SW_CPU_CLOCK;
  attributes.disabled = 1;
  attributes.exclude_hv = 1;
  if (!with_kernel) attributes.exclude_kernel = 1;
  return !!sys::Fd(static_cast<int>(::syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

// Stack copies fill perf's usual buffer in 30 ms. A user may lock only so much memory, for all CPUs together.
uint64_t buffer_pages() {
  constexpr uint64_t kMostBytes = uint64_t{16} << 20;
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  const uint64_t pages =
      std::min<uint64_t>(limit.rlim_cur, kMostBytes) / ::getpagesize() / ::sysconf(_SC_NPROCESSORS_ONLN);
  return std::bit_floor(std::max<uint64_t>(pages, 129) - 1);
}

double share_of_broken(const formats::OwnRecording& recording) {
  int64_t broken = 0;
  for (const auto& [cause, count] : recording.quality.broken_stacks.value_or(formats::SamplesByCause()))
    broken += count;
  const int64_t samples = recording.profile.totals[recording.profile.find_event(profile::events::kSamples)];
  return samples == 0 ? 1 : static_cast<double>(broken) / static_cast<double>(samples);
}

}  // namespace

CallGraph parse_call_graph(std::string_view text) {
  if (text == "auto") return {Method::kAuto};
  if (text == "fp") return {Method::kFramePointers};
  if (text == "dwarf") return {Method::kDwarf};
  constexpr std::string_view kSized = "dwarf,";
  constexpr uint64_t kLargestCopy = 65528;
  const uint64_t size = text.starts_with(kSized) ? parse_number<uint64_t>(text.substr(kSized.size())).value_or(0) : 0;
  if (size >= 8 && size <= kLargestCopy) return {Method::kDwarf, size};
  throw input_error(fmt::format("`{}` is no way to get call stacks", text),
                    "Use auto, fp, dwarf, or dwarf,BYTES to copy up to 65528 bytes of each stack.");
}

void check_frequency(uint64_t frequency) {
  constexpr uint64_t kHighest = 100'000;
  if (frequency >= 1 && frequency <= kHighest) return;
  throw input_error(fmt::format("cannot take {} samples a second", frequency), "Give a frequency from 1 to 100000.");
}

SamplingAbility find_sampling_ability() {
  const auto perf = sys::find_program("perf");
  if (!perf) throw measurement_error("sampling needs perf, which is not on the PATH", kInstallPerf);
  if (may_open_clock(true)) return {*perf, true};
  if (may_open_clock(false)) return {*perf, false};
  const std::string refusal = sys::last_error();
  const std::string level(trim(sys::tail_of_file("/proc/sys/kernel/perf_event_paranoid")));
  if (parse_number<int>(level).value_or(0) > 2) {
    throw measurement_error(fmt::format("this machine forbids sampling: kernel.perf_event_paranoid is {}", level),
                            "Run `sudo sysctl kernel.perf_event_paranoid=2`, or 1 to see the kernel too.");
  }
  throw measurement_error(
      "the kernel refuses to sample: " + refusal,
      "In a container, allow perf_event_open: `docker run --cap-add PERFMON`. Counting needs none of this.");
}

PerfRecord::PerfRecord(pid_t ancestor, uint64_t frequency, CallGraph call_graph) : call_graph_(call_graph) {
  const SamplingAbility ability = find_sampling_ability();
  // It writes nothing into the user's home, and does not linger for a second on BPF programs.
  std::vector<std::string> arguments{ability.perf,
                                     "record",
                                     "--no-buildid",
                                     "--no-buildid-cache",
                                     "--no-bpf-event",
                                     "--control=fd:0,1",
                                     fmt::format("--pid={}", ancestor),
                                     fmt::format("--freq={}", frequency),
                                     "--output=" + data().string()};
  const char* scope = ability.sees_kernel ? "" : "u";
  if (!ability.sees_kernel) arguments.emplace_back("--user-callchains");
  if (call_graph.method != Method::kDwarf)
    arguments.push_back(fmt::format("--event=cpu-clock/call-graph=fp/{}", scope));
  if (call_graph.method != Method::kFramePointers) {
    arguments.push_back(
        fmt::format("--event=cpu-clock/call-graph=dwarf,stack-size={}/{}", call_graph.stack_bytes, scope));
  }
  // Not every perf can compress, and another one may have taken the memory that may be locked.
  const std::string buffer = fmt::format("--mmap-pages={}", buffer_pages());
  for (const auto& wishes : std::array<std::vector<std::string>, 3>{{{buffer, "-z"}, {buffer}, {"--mmap-pages=16"}}}) {
    std::vector<std::string> attempt = arguments;
    attempt.insert(attempt.end(), wishes.begin(), wishes.end());
    if (start(std::move(attempt))) return;
  }
  sys::require_free_space(folder_.path());
  throw measurement_error("perf could not start sampling",
                          fmt::format("It must be perf 5.10 or later, and fit this kernel. {}", kInstallPerf),
                          sys::tail_of_file(log(), 200).substr(0, 1500));
}

bool PerfRecord::start(std::vector<std::string> arguments) {
  constexpr sys::Seconds kPatience{60};
  commands_ = sys::make_pipe();
  answers_ = sys::make_pipe();
  const sys::Fd errors = sys::open_for_writing(log());
  sys::Environment environment = sys::own_environment();
  environment["PERF_CONFIG"] = "/dev/null";
  sys::write_all(commands_.write.get(), "enable\n");
  process_.emplace(sys::Command{.argv = std::move(arguments),
                                .env = std::move(environment),
                                .input = commands_.read.get(),
                                .output = answers_.write.get(),
                                .error = errors.get()});
  answers_.write.close();
  std::array<char, 16> answer{};
  return sys::wait_readable(answers_.read.get(), kPatience) &&
         ::read(answers_.read.get(), answer.data(), answer.size() - 1) > 0 &&
         std::string_view(answer.data()).starts_with("ack");
}

formats::OwnRecording PerfRecord::finish(std::string_view ancestor_name) && {
  const bool gave_up = process_->wait(sys::Seconds(0)).has_value();
  if (!gave_up) process_->signal(SIGINT);
  const sys::ExitStatus status = *process_->wait();
  sys::require_free_space(folder_.path());
  if (gave_up || !(status.succeeded() || status.signal == SIGINT)) {
    throw measurement_error(fmt::format("perf {} before the recording was complete", status.describe()),
                            "If the disk is full, set TMPDIR to a folder with room, or lower the frequency.",
                            sys::tail_of_file(log()));
  }
  formats::OwnRecording first =
      formats::read_own_recording(data(), call_graph_.method == Method::kDwarf, ancestor_name);
  constexpr double kNearlyAllWhole = 0.02;
  if (call_graph_.method != Method::kAuto || share_of_broken(first) <= kNearlyAllWhole) return first;
  formats::OwnRecording second = formats::read_own_recording(data(), true, ancestor_name);
  return std::move(share_of_broken(second) < share_of_broken(first) ? second : first);
}

}  // namespace whyslow::measure
