#include "measure/count/counted_run.h"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>
#include "base/numbers.h"
#include "base/text.h"
#include "measure/environment.h"
#include "measure/remedies.h"
#include "profile/metadata.h"
#include "sys/disk_space.h"
#include "sys/kernel_files.h"
#include "sys/processor.h"

namespace whyslow::measure {
namespace {

// A background process that hardly runs for this long is waiting for something, like a daemon.
constexpr sys::Seconds kIdlePeriod{3};
constexpr double kIdleShare = 0.02;
constexpr sys::Seconds kLongestAwaitedSleep{20};

// Of those that still exist. Includes children that they have waited for.
sys::Seconds cpu_time_of(const std::vector<pid_t>& processes) {
  int64_t ticks = 0;
  for (const pid_t pid : processes) {
    const std::string stat = sys::read_if_readable(fmt::format("/proc/{}/stat", pid));
    // After "PID (NAME)", where NAME may hold spaces, the four times are fields 12 to 15.
    const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
    for (size_t field = 12; field <= 15 && field < fields.size(); ++field) {
      ticks += parse_number<int64_t>(fields[field]).value_or(0);
    }
  }
  return sys::Seconds(static_cast<double>(ticks) / static_cast<double>(::sysconf(_SC_CLK_TCK)));
}

}  // namespace

CountedRun::CountedRun(sys::Command command, const CountOptions& options)
    : command_(std::move(command)), options_(options) {}

sys::Command CountedRun::steady() const {
  return steady_command(command_, options_.environment, options_.root, folder_);
}

void CountedRun::run(const sys::Command& launch, const ProcessList& processes,
                     const std::function<std::string()>& time_out_remedy) {
  const auto timed_out = [&](std::string_view how) {
    return measurement_error(fmt::format("timed out: {} {} after {:g} s", program(), how, options_.timeout->count()),
                             time_out_remedy(), log_tail());
  };
  start_ = std::chrono::steady_clock::now();
  sys::Process process(launch);
  first_process_ = process.pid();
  sys::ProcessJob job(process);
  const auto status = options_.attend ? options_.attend(job) : process.wait(options_.timeout);
  if (!status) throw timed_out("was still running");
  status_ = *status;
  if (status_.succeeded() && !wait_for_background(process, processes))
    throw timed_out("had background processes still running");
  sys::require_free_space(folder_.temporary());
}

bool CountedRun::wait_for_background(sys::Process& process, const ProcessList& processes) {
  bool asked_to_stop = false;
  bool has_awaited_sleep = false;
  while (true) {
    const std::vector<pid_t> known = processes();
    const sys::Seconds before = cpu_time_of(known);
    if (process.wait_for_all(std::min(kIdlePeriod, time_left().value_or(kIdlePeriod)))) return true;
    if (time_left() && *time_left() <= sys::Seconds(0)) return false;
    const double share = std::chrono::abs(cpu_time_of(known) - before) / kIdlePeriod;

    if (share > kIdleShare || processes() != known) continue;
    // One that has set itself a time to wake may have work to do then. A daemon wakes and sleeps again.
    if (const sys::Seconds sleep = sys::longest_sleep(known); sleep.count() > 0 && sleep <= kLongestAwaitedSleep &&
                                                              !asked_to_stop &&
                                                              !std::exchange(has_awaited_sleep, true)) {
      if (process.wait_for_all(std::min(sleep, time_left().value_or(sleep)))) return true;
      continue;
    }
    if (asked_to_stop) {
      throw measurement_error(
          fmt::format("{} left a background process that ignores SIGTERM, so its count never came", command_.argv[0]),
          "Have the command stop its background processes and wait for them.", log_tail());
    }
    process.signal_all(SIGTERM);
    asked_to_stop = true;
    warnings_.add(WarningCode::kBackgroundProcess,
                  "The command left idle background processes, which were stopped with SIGTERM and counted up to then. "
                  "Have it stop them and wait for them, for a steady count.");
  }
}

std::optional<sys::Seconds> CountedRun::time_left() const {
  if (!options_.timeout) return std::nullopt;
  return std::max<sys::Seconds>(sys::Seconds(0), *options_.timeout - (std::chrono::steady_clock::now() - start_));
}

std::string CountedRun::log_tail() const { return options_.log.empty() ? "" : sys::tail_of_file(options_.log); }

Error CountedRun::failure(const std::optional<std::string>& remedy, const std::string& engine_output) const {
  const std::string output = log_tail();
  return measurement_error(fmt::format("{} {}", shell_join(command_.argv), status_.describe()),
                           remedy.value_or(remedy_for_failure(status_, output)),
                           output + (output.empty() || engine_output.empty() ? "" : "\n") + engine_output);
}

Error CountedRun::lost_process(std::string_view program, const std::string& engine_output) const {
  return measurement_error(
      fmt::format("{} ended before it could report its counts, so the total would be too low", program),
      "It was probably killed by SIGKILL, from another process or for lack of memory; or it crashed with its signals "
      "blocked. "
      "Stop processes with SIGTERM, "
      "which keeps their counts.",
      engine_output.empty() ? log_tail() : engine_output);
}

void CountedRun::describe_in(profile::Profile& profile) const {
  namespace key = profile::metadata;
  profile.metadata[key::kCommand] = shell_join(command_.argv);
  const std::string cpu = options_.cpu_level ? name_of(*options_.cpu_level) : sys::cpu_model();
  if (!cpu.empty()) profile.metadata[key::kCpu] = cpu;
  if (!options_.region.empty()) profile.metadata[key::kRegion] = options_.region;
  if (!options_.root.empty()) profile.metadata[key::kRoot] = real_root(options_.root);
  profile.warnings.add_all(warnings_);
}

}  // namespace whyslow::measure
