#include "commands/setup/machine_noise.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/numbers.h"
#include "base/text.h"
#include "measure/time/stopwatch.h"
#include "stats/signed_rank.h"
#include "sys/kernel_files.h"
#include "sys/parallel.h"

namespace whyslow::commands {
namespace {

using Check = results::Checkup::Check;

Check noise_check(const char* name, const std::string& finding, const std::string& remedy = "") {
  return {name, remedy.empty() ? results::Checkup::State::kFine : results::Checkup::State::kWarning, finding, remedy};
}

// Empty where the machine has no such setting.
std::string kernel_fact(const sys::Path& file) { return std::string(trim(sys::read_if_readable(file))); }

std::string cpu_fact(const char* file) { return kernel_fact(sys::Path("/sys/devices/system/cpu") / file); }

Check check_frequency() {
  const std::string governor = cpu_fact("cpu0/cpufreq/scaling_governor");
  if (!governor.empty() && governor != "performance") {
    return noise_check("frequency", fmt::format("the {} governor changes the clock with the load", governor),
                       "For steadier times: sudo cpupower frequency-set -g performance");
  }
  if (cpu_fact("cpufreq/boost") == "1" || cpu_fact("intel_pstate/no_turbo") == "0")
    return noise_check("frequency", "turbo boost changes the clock with the heat", "For steadier times, turn it off.");
  return noise_check("frequency", governor.empty() ? "not under this system's control" : "fixed");
}

Check check_siblings() {
  if (cpu_fact("smt/active") != "1") return noise_check("cores", "no hyper-threads are visible");
  return noise_check("cores", "hyper-threads share each core, and slow each other down",
                     "Pin roles to different cores with `cpu`; `lscpu -e` shows which CPUs are siblings.");
}

// The first line of /proc/stat: ticks as user, nice, system, idle, iowait, irq, softirq and steal.
std::array<double, 8> processor_ticks() {
  const std::string text = kernel_fact("/proc/stat");
  const std::string_view line = std::string_view(text).substr(0, text.find('\n'));
  const auto fields = split(trim(line.substr(std::min<size_t>(line.size(), 3))), ' ');
  std::array<double, 8> ticks{};
  for (size_t i = 0; i < std::min(ticks.size(), fields.size()); ++i)
    ticks[i] = parse_number<double>(fields[i]).value_or(0);
  return ticks;
}

Check check_load() {
  const auto before = processor_ticks();
  sys::sleep_for(sys::Seconds(0.3));
  const auto after = processor_ticks();
  double all = 0;
  for (size_t i = 0; i < after.size(); ++i) all += after[i] - before[i];
  const double busy = all <= 0 ? 0 : 1 - ((after[3] - before[3] + after[4] - before[4]) / all);
  return noise_check(
      "load", fmt::format("other work takes {:.0f}% of the processors", 100 * busy),
      busy > 0.1 ? "Time when the machine is quiet. Load widens intervals, and does not affect counts." : "");
}

Check check_sharing() {
  const auto quota_text = kernel_fact("/sys/fs/cgroup/cpu.max");
  const auto quota = split(quota_text, ' ');
  if (quota.size() == 2 && quota[0] != "max") {
    const double processors = parse_number<double>(quota[0]).value_or(0) / parse_number<double>(quota[1]).value_or(1);
    if (processors < sys::usable_processors()) {
      return noise_check("sharing",
                         fmt::format("a quota of {:g} processors pauses the container when it is used up", processors),
                         "Give the container whole CPUs (a cpuset) in place of a quota.");
    }
  }
  if (!contains(kernel_fact("/proc/cpuinfo"), " hypervisor"))
    return noise_check("sharing", "no hypervisor and no CPU quota");
  const auto ticks = processor_ticks();
  const double stolen = ticks[7] / std::max(1.0, ticks[0] + ticks[1] + ticks[2] + ticks[7]);
  return noise_check(
      "sharing", fmt::format("a virtual machine, which lost {} of its working time to others", format_percent(stolen)),
      "Neighbours share its caches and memory. Gate on instructions, or use a machine of your own.");
}

void add_trial(std::vector<Check>& checks) {
  constexpr int kRuns = 21;
  measure::Stopwatch stopwatch;
  std::vector<double> times;
  for (int run = 0; run < kRuns; ++run) {
    stopwatch.start({.argv = {"/bin/sh", "-c", "i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done"},
                     .cwd = "/",
                     .env = sys::Environment()},
                    {});
    stopwatch.wait_for_all({});
    times.push_back(stopwatch.timed_run().nanoseconds);
  }
  std::ranges::sort(times);
  const double typical = stats::median(times);
  const double spread = (times[3 * kRuns / 4] - times[kRuns / 4]) / typical;
  checks.push_back(
      noise_check("timing",
                  fmt::format("a {:.1f} ms trial is noisy by {} (the middle half of {} runs)", typical / 1e6,
                              format_percent(spread), kRuns),
                  spread > 0.03 ? "Small changes in time will need a larger time_budget, or be inconclusive." : ""));
  checks.push_back(
      noise_check("counters", stopwatch.timed_run().counters.empty()
                                  ? "no hardware counters, or perf_event_paranoid is above 2; time needs none"
                                  : "hardware counters are reported with --measure time"));
}

}  // namespace

std::vector<results::Checkup::Check> check_noise() {
  std::vector<Check> checks{check_frequency(), check_siblings(), check_sharing(), check_load()};
  try {
    add_trial(checks);
  } catch (const Error& error) {
    checks.push_back(noise_check("timing", error.what(), error.remedy()));
  }
  return checks;
}

}  // namespace whyslow::commands
