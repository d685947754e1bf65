#include "measure/sample/perf_record.h"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <re2/re2.h>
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

enum class Modes { kUser, kUserAndKernel };

bool may_open_event(uint32_t type, uint64_t config, Modes modes) {
  perf_event_attr attributes{};
  attributes.type = type;
  attributes.size = sizeof attributes;
  attributes.config = config;
  attributes.disabled = 1;
  attributes.exclude_hv = 1;
  if (modes == Modes::kUser) attributes.exclude_kernel = 1;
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

// "page-faults:u" is an event and its modifiers, and "sched:sched_switch" a tracepoint.
struct PerfEvent {
  explicit PerfEvent(const std::string& text) : name(text) {
    RE2::FullMatch(text, "(.+):([ukhpPGHI]+)", &name, &modifiers);
  }

  bool is_tracepoint() const { return contains(name, ":"); }
  bool happens_in_kernel() const {
    return is_tracepoint() || RE2::FullMatch(name, "cs|(context|cgroup)-switches|(cpu-)?migrations");
  }
  bool is_rare() const {
    return happens_in_kernel() || RE2::FullMatch(name, "((page|minor|major|alignment|emulation)-)?faults");
  }

  std::string name;
  std::string modifiers;
};

}  // namespace

void check_perf_event(std::string_view event) {
  if (RE2::FullMatch(std::string(event), R"(\w[\w.:-]*)")) return;
  throw input_error(fmt::format("`{}` is not the name of one perf event", event),
                    "Give one name from `perf list`, such as cycles, page-faults or sched:sched_switch.");
}

std::string name_of_perf_event(std::string_view event) {
  return (profile::events::find(event) == nullptr || event == formats::kOwnClock ? "" : "perf:") + std::string(event);
}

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
  if (may_open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, Modes::kUserAndKernel)) return {*perf, true};
  if (may_open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, Modes::kUser)) return {*perf, false};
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

PerfRecord::PerfRecord(pid_t ancestor, SamplingOptions options) : options_(std::move(options)) {
  const SamplingAbility ability = find_sampling_ability();
  const CallGraph& call_graph = options_.call_graph;
  const PerfEvent event(options_.event);
  if (!ability.sees_kernel && event.happens_in_kernel()) {
    throw measurement_error(fmt::format("{} happens in the kernel, which this user may not sample", event.name),
                            "Run `sudo sysctl kernel.perf_event_paranoid=1`, or -1 for a tracepoint.");
  }
  // In their place, perf would sample the clock without a word.
  if ((event.name == "cycles" || event.name == "cpu-cycles") &&
      !may_open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, Modes::kUser)) {
    throw measurement_error(
        "this machine does not count cycles: " + sys::last_error(),
        "A virtual machine often has no hardware events. Leave `perf_event` out to sample cpu-clock.");
  }
  // It writes nothing into the user's home, and does not linger for a second on BPF programs.
  std::vector<std::string> arguments{ability.perf,
                                     "record",
                                     "--no-buildid",
                                     "--no-buildid-cache",
                                     "--no-bpf-event",
                                     "--control=fd:0,1",
                                     fmt::format("--pid={}", ancestor),
                                     event.is_rare() && !options_.frequency
                                         ? "--count=1"
                                         : fmt::format("--freq={}", options_.frequency.value_or(kUsualFrequency)),
                                     "--output=" + data().string()};
  const std::string scope = event.modifiers + (ability.sees_kernel || contains(event.modifiers, "u") ? "" : "u");
  if (!ability.sees_kernel) arguments.emplace_back("--user-callchains");
  if (call_graph.method != Method::kDwarf)
    arguments.push_back(fmt::format("--event={}/call-graph=fp/{}", event.name, scope));
  if (call_graph.method != Method::kFramePointers) {
    arguments.push_back(
        fmt::format("--event={}/call-graph=dwarf,stack-size={}/{}", event.name, call_graph.stack_bytes, scope));
  }
  // Not every perf can compress, and another one may have taken the memory that may be locked.
  const std::string buffer = fmt::format("--mmap-pages={}", buffer_pages());
  for (const auto& wishes : std::array<std::vector<std::string>, 3>{{{buffer, "-z"}, {buffer}, {"--mmap-pages=16"}}}) {
    std::vector<std::string> attempt = arguments;
    attempt.insert(attempt.end(), wishes.begin(), wishes.end());
    if (start(std::move(attempt))) return;
  }
  sys::require_free_space(folder_.path());
  if (options_.event != formats::kOwnClock) {
    throw measurement_error(fmt::format("perf could not sample the event {}", options_.event),
                            "Choose one that `perf list` shows to this user. A virtual machine often has no hardware "
                            "events, and tracepoints need access to /sys/kernel/tracing.",
                            sys::tail_of_file(log(), 200).substr(0, 1500));
  }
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
  const Method method = options_.call_graph.method;
  const std::string event = name_of_perf_event(options_.event);
  formats::OwnRecording first = formats::read_own_recording(data(), method == Method::kDwarf, ancestor_name, event);
  constexpr double kNearlyAllWhole = 0.02;
  if (method != Method::kAuto || share_of_broken(first) <= kNearlyAllWhole) return first;
  formats::OwnRecording second = formats::read_own_recording(data(), true, ancestor_name, event);
  return std::move(share_of_broken(second) < share_of_broken(first) ? second : first);
}

}  // namespace whyslow::measure
