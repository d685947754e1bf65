#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/perf_data/perf_data.h"
#include "sys/process.h"

namespace whyslow::measure {

struct CallGraph {
  enum class Method { kAuto, kFramePointers, kDwarf };
  Method method = Method::kAuto;
  uint64_t stack_bytes = 16384;  // That each sample copies, for DWARF.
};
// "auto", "fp", "dwarf" or "dwarf,BYTES". Anything else is an input error.
CallGraph parse_call_graph(std::string_view text);

// Not 1000, so as not to march in step with a program's own timers.
inline constexpr uint64_t kUsualFrequency = 999;
void check_frequency(uint64_t frequency);

// Throws an input error unless this is one event's name, with any modifiers after a colon.
void check_perf_event(std::string_view event);
// What profiles and results call it: perf's name, unless an event that whyslow counts has that already.
std::string name_of_perf_event(std::string_view event);

struct SamplingOptions {
  std::string event{formats::kOwnClock};
  // Without one, each of the kernel's own events and tracepoints is recorded, which is exact.
  std::optional<uint64_t> frequency;
  CallGraph call_graph;
};

struct SamplingAbility {
  sys::Path perf;
  bool sees_kernel = false;
};
// Throws a measurement error, with the remedy, where this user cannot sample on this machine.
SamplingAbility find_sampling_ability();

// `perf record`, attached to a process of ours and to all that it starts from now on. The program so remains our own
// child, with its own streams, signals and exit status.
class PerfRecord {
 public:
  // It is sampling when this returns.
  PerfRecord(pid_t ancestor, SamplingOptions options);

  // The samples of the program called `ancestor_name` are left out. kAuto has recorded both kinds of stack, and keeps
  // frame pointers unless DWARF gives more whole ones.
  formats::OwnRecording finish(std::string_view ancestor_name) &&;

 private:
  bool start(std::vector<std::string> arguments);
  sys::Path data() const { return folder_.path() / "perf.data"; }
  sys::Path log() const { return folder_.path() / "log"; }

  SamplingOptions options_;
  sys::TemporaryFolder folder_;
  sys::Pipe commands_;
  sys::Pipe answers_;
  std::optional<sys::Process> process_;
};

}  // namespace whyslow::measure
