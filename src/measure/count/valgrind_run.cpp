#include "measure/count/valgrind_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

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

// Each costs 7 KB at the start of every process, used or not.
constexpr int kThreadSlots = 1100;

// By itself Valgrind follows `ulimit -s` only up to 16 MiB.
std::optional<rlim_t> large_stack_size() {
  constexpr rlim_t kValgrindsMost = rlim_t{16} << 20U;
  constexpr rlim_t kMost = rlim_t{4} << 30U;
  rlimit limit{};
  if (::getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur <= kValgrindsMost) return std::nullopt;
  return std::min(limit.rlim_cur, kMost);
}

void check_thread_limit(std::string_view program, std::string_view valgrind_log) {
  if (!contains(valgrind_log, "Max number of threads is too low")) return;
  throw measurement_error(fmt::format("{} had more than {} threads at once, which is more than can be counted", program,
                                      format_count(kThreadSlots - 1)),
                          "Give it fewer threads, or use --measure time or --measure samples, which run it natively.");
}

// The numbers of the system calls that Valgrind answered with an error, because it does not know them.
std::set<std::string> refused_system_calls(std::string_view valgrind_logs) {
  std::set<std::string> refused;
  for (const std::string_view line : split_lines(valgrind_logs)) {
    const bool unhandled = contains(line, "WARNING: unhandled") && contains(line, "syscall: ");
    if (unhandled) refused.emplace(line.substr(line.rfind(' ') + 1));
  }
  return refused;
}

// Unset unless something shows that the program failed only because it was being counted.
std::optional<std::string> remedy_for_valgrinds_limit(std::string_view valgrind_logs, std::string_view output,
                                                      ValgrindRun::Mappings mappings) {
  constexpr const char* kNatively = "Use --measure time or --measure samples, which run it natively.";
  if (contains(valgrind_logs, "Stack overflow in thread"))
    return "It overflowed its stack. Raise `ulimit -s`, or look for recursion without end.";
  if (const auto refused = refused_system_calls(valgrind_logs); !refused.empty()) {
    return fmt::format("It made a system call that this Valgrind does not know (number {}). {}",
                       fmt::join(refused, ", "), kNatively);
  }
  // Callgrind does not tell, but this is the error that Valgrind gives for such a mapping.
  if (mappings == ValgrindRun::Mappings::kOneWasRefused ||
      (contains(output, "mmap") && contains(output, "Invalid argument")))
    return fmt::format("It could not map memory: under Valgrind its address space is only about 60 GiB. {}", kNatively);
  return std::nullopt;
}

bool uses_io_uring(const std::vector<pid_t>& processes) {
  return std::ranges::any_of(processes, [](pid_t pid) {
    return contains(sys::read_if_readable(fmt::format("/proc/{}/maps", pid)), "[io_uring]");
  });
}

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

ValgrindRun::ValgrindRun(sys::Command command, const CountOptions& options)
    : command_(std::move(command)), options_(options), valgrind_(find_valgrind()) {}

sys::Command ValgrindRun::launch_command(const sys::Path& tool, const std::vector<std::string>& tool_arguments) const {
  // The launcher looks for NAME-PLATFORM, and the program is given vgpreload_core-PLATFORM.so from the same folder.
  const std::string file = tool.filename();
  const size_t dash = file.find('-');
  const std::string preload = fmt::format("vgpreload_core{}.so", file.substr(dash));
  make_link(tool, folder_.valgrind_lib() / file);
  make_link(valgrind_.tools / preload, folder_.valgrind_lib() / preload);

  sys::Command launch = steady_command(command_, options_.environment, options_.root, folder_);
  (*launch.env)["VALGRIND_LIB"] = folder_.valgrind_lib();
  std::vector<std::string> words{valgrind_.launcher,
                                 "--tool=" + file.substr(0, dash),
                                 "--command-line-only=yes",  // No .valgrindrc or VALGRIND_OPTS.
                                 "--quiet",
                                 "--vgdb=no",
                                 "--trace-children=yes",
                                 "--fair-sched=yes",
                                 fmt::format("--max-threads={}", kThreadSlots),
                                 "--log-file=" + (folder_.logs() / "%p").string()};
  if (const auto size = large_stack_size()) words.push_back(fmt::format("--main-stacksize={}", *size));
  words.insert(words.end(), tool_arguments.begin(), tool_arguments.end());
  launch.argv.insert(launch.argv.begin(), words.begin(), words.end());
  return launch;
}

void ValgrindRun::run(const sys::Path& tool, const std::vector<std::string>& tool_arguments) {
  start_ = std::chrono::steady_clock::now();
  sys::Process process(launch_command(tool, tool_arguments));
  first_process_ = process.pid();
  sys::ProcessJob job(process);
  const auto status = options_.attend ? options_.attend(job) : process.wait(options_.timeout);
  if (!status) throw timed_out("was still running");
  status_ = *status;
  if (status_.succeeded()) wait_for_background(process);
  sys::require_free_space(folder_.temporary());
}

void ValgrindRun::wait_for_background(sys::Process& process) {
  bool asked_to_stop = false;
  bool has_awaited_sleep = false;
  while (true) {
    const std::vector<pid_t> known = processes();
    const sys::Seconds before = cpu_time_of(known);
    if (process.wait_for_all(std::min(kIdlePeriod, time_left().value_or(kIdlePeriod)))) return;
    if (time_left() && *time_left() <= sys::Seconds(0)) throw timed_out("had background processes still running");
    const double share = std::chrono::abs(cpu_time_of(known) - before) / kIdlePeriod;

    if (share > kIdleShare || processes() != known) continue;
    // One that has set itself a time to wake may have work to do then. A daemon wakes and sleeps again.
    if (const sys::Seconds sleep = sys::longest_sleep(known); sleep.count() > 0 && sleep <= kLongestAwaitedSleep &&
                                                              !asked_to_stop &&
                                                              !std::exchange(has_awaited_sleep, true)) {
      if (process.wait_for_all(std::min(sleep, time_left().value_or(sleep)))) return;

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

std::optional<sys::Seconds> ValgrindRun::time_left() const {
  if (!options_.timeout) return std::nullopt;
  return std::max<sys::Seconds>(sys::Seconds(0), *options_.timeout - (std::chrono::steady_clock::now() - start_));
}

Error ValgrindRun::timed_out(std::string_view who) const {
  return measurement_error(
      fmt::format("timed out: {} {} after {:g} s", command_.argv[0], who, options_.timeout->count()),
      uses_io_uring(processes())
          ? "It uses io_uring, and while one thread waits in that, Valgrind stops all the others. Use --measure time "
            "or --measure samples, which run it natively."
          : "Counting makes a program 3 to 30 times slower. Raise the timeout, or give the program less to do.",
      log_tail());
}

std::string ValgrindRun::log_tail() const { return options_.log.empty() ? "" : sys::tail_of_file(options_.log); }

void ValgrindRun::check_status(Mappings mappings) const {
  if (status_.succeeded()) return;
  for (const pid_t pid : processes()) check_thread_limit(command_.argv[0], valgrind_log(pid));
  std::string detail = log_tail();
  // Without symbols, Valgrind's account of a crash is a list of addresses; only its own troubles help.
  if (status_.signal == 0 || contains(valgrind_log(first_process_), "WARNING")) {
    const std::string said = sys::tail_of_file(folder_.logs() / std::to_string(first_process_));
    if (!said.empty()) detail += detail.empty() ? said : "\n" + said;
  }
  throw measurement_error(fmt::format("{} {}", shell_join(command_.argv), status_.describe()),
                          remedy_for_valgrinds_limit(valgrind_logs(), log_tail(), mappings)
                              .value_or(remedy_for_failure(status_, log_tail())),
                          detail);
}

Error ValgrindRun::cannot_run(std::string_view program) const {
  return measurement_error(fmt::format("Valgrind could not start {}", program.empty() ? command_.argv[0] : program),
                           "Only programs for this machine's own 64-bit architecture can be counted, or scripts whose "
                           "interpreter exists. Check that it runs by itself.",
                           log_tail());
}

Error ValgrindRun::lost_process(std::string_view program, pid_t pid) const {
  check_thread_limit(program, valgrind_log(pid));
  const std::string said = sys::tail_of_file(folder_.logs() / std::to_string(pid), 40);
  return measurement_error(
      fmt::format("{} ended before it could report its counts, so the total would be too low", program),
      "It was probably killed by SIGKILL, from another process or for lack of memory. Stop processes with SIGTERM, "
      "which keeps their counts.",
      said.empty() ? log_tail() : said);
}

std::vector<pid_t> ValgrindRun::processes() const {
  std::vector<pid_t> pids;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.logs(), ignored)) {
    if (const auto pid = parse_number<pid_t>(entry.path().filename().string())) pids.push_back(*pid);
  }
  std::ranges::sort(pids);
  return pids;
}

std::string ValgrindRun::valgrind_log(pid_t pid) const {
  return sys::read_file_if_present(folder_.logs() / std::to_string(pid)).value_or("");
}

std::string ValgrindRun::valgrind_logs() const {
  std::string all;
  for (const pid_t pid : processes()) all += valgrind_log(pid);
  return all;
}

void ValgrindRun::describe_in(profile::Profile& profile) const {
  namespace key = profile::metadata;
  profile.metadata[key::kCommand] = shell_join(command_.argv);
  if (const std::string cpu = sys::cpu_model(); !cpu.empty()) profile.metadata[key::kCpu] = cpu;
  if (!options_.region.empty()) profile.metadata[key::kRegion] = options_.region;
  if (!options_.root.empty()) profile.metadata[key::kRoot] = real_root(options_.root);
  profile.warnings.add_all(warnings_);

  const std::set<std::string> refused = refused_system_calls(valgrind_logs());
  if (refused.empty()) return;
  profile.warnings.add(
      WarningCode::kCountInexact,
      fmt::format("Valgrind refused system calls that it does not know (number {}), so the program may have taken "
                  "another path than it does by itself. A newer Valgrind may know them.",
                  fmt::join(refused, ", ")));
}

Error undecodable_instruction(std::span<const uint8_t> bytes, std::string_view place) {
  // AVX-512 is the EVEX prefix, after any segment or size prefix, or a VEX instruction on its mask registers.
  const auto first = std::ranges::find_if(bytes, [](uint8_t byte) { return byte < 0x64 || byte > 0x67; });
  const std::span<const uint8_t> rest(first, bytes.end());
  const size_t opcode_at = rest.size() < 4 ? 0 : rest[0] == 0xc5 ? 2 : rest[0] == 0xc4 && (rest[1] & 0x1f) == 1 ? 3 : 0;
  const bool on_masks = opcode_at != 0 && ((rest[opcode_at] & 0xf0) == 0x40 || (rest[opcode_at] & 0xf0) == 0x90);
  const std::string where = fmt::format("{}{}(bytes {:02x})", place, place.empty() ? "" : " ", fmt::join(bytes, " "));
  if (on_masks || (!rest.empty() && rest[0] == 0x62)) {
    return measurement_error(fmt::format("the program uses AVX-512, which Valgrind cannot run, {}", where),
                             "Build it for an older CPU: -march=x86-64-v3 in place of -march=native, or for Rust "
                             "-C target-cpu=x86-64-v3.");
  }
  return measurement_error(fmt::format("the program reached an instruction that Valgrind cannot run, {}", where),
                           "If it was built with -march=native or -C target-cpu=native, build it for x86-64-v3. "
                           "Otherwise it may have hit a trap, or jumped into data.");
}

}  // namespace whyslow::measure
