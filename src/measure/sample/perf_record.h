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
  PerfRecord(pid_t ancestor, uint64_t frequency, CallGraph call_graph);

  // The samples of the program called `ancestor_name` are left out. kAuto has recorded both kinds of stack, and keeps
  // frame pointers unless DWARF gives more whole ones.
  formats::OwnRecording finish(std::string_view ancestor_name) &&;

 private:
  bool start(std::vector<std::string> arguments);
  sys::Path data() const { return folder_.path() / "perf.data"; }
  sys::Path log() const { return folder_.path() / "log"; }

  CallGraph call_graph_;
  sys::TemporaryFolder folder_;
  sys::Pipe commands_;
  sys::Pipe answers_;
  std::optional<sys::Process> process_;
};

}  // namespace whyslow::measure
