#include "measure/count/valgrind_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>
#include <algorithm>
#include <charconv>
#include <set>
#include "base/numbers.h"
#include "base/text.h"
#include "sys/kernel_files.h"

namespace whyslow::measure {
namespace {

constexpr const char* kOwnEngine = "Use whyslow's own engine, or --measure time or --measure samples.";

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
                          kOwnEngine);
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
std::optional<std::string> remedy_for_valgrinds_limit(std::string_view valgrind_logs, std::string_view output) {
  if (contains(valgrind_logs, "Stack overflow in thread"))
    return "It overflowed its stack. Raise `ulimit -s`, or look for recursion without end.";
  if (const auto refused = refused_system_calls(valgrind_logs); !refused.empty()) {
    return fmt::format("It made a system call that this Valgrind does not know (number {}). {}",
                       fmt::join(refused, ", "), kOwnEngine);
  }
  // That is the error which Valgrind gives for a large mapping.
  if (contains(output, "mmap") && contains(output, "Invalid argument"))
    return fmt::format("It could not map memory: under Valgrind its address space is only about 60 GiB. {}",
                       kOwnEngine);
  return std::nullopt;
}

bool uses_io_uring(const std::vector<pid_t>& processes) {
  return std::ranges::any_of(processes, [](pid_t pid) {
    return contains(sys::read_if_readable(fmt::format("/proc/{}/maps", pid)), "[io_uring]");
  });
}

Error undecodable_instruction(std::span<const uint8_t> bytes) {
  // AVX-512 is the EVEX prefix, after any segment or size prefix, or a VEX instruction on its mask registers.
  const auto first = std::ranges::find_if(bytes, [](uint8_t byte) { return byte < 0x64 || byte > 0x67; });
  const std::span<const uint8_t> rest(first, bytes.end());
  const size_t opcode_at = rest.size() < 4 ? 0 : rest[0] == 0xc5 ? 2 : rest[0] == 0xc4 && (rest[1] & 0x1f) == 1 ? 3 : 0;
  const bool on_masks = opcode_at != 0 && ((rest[opcode_at] & 0xf0) == 0x40 || (rest[opcode_at] & 0xf0) == 0x90);
  const std::string where = fmt::format("(bytes {:02x})", fmt::join(bytes, " "));
  if (on_masks || (!rest.empty() && rest[0] == 0x62)) {
    return measurement_error(fmt::format("the program uses AVX-512, which Valgrind cannot run {}", where),
                             "Build it for an older CPU: -march=x86-64-v3 in place of -march=native, or for Rust "
                             "-C target-cpu=x86-64-v3.");
  }
  return measurement_error(fmt::format("the program reached an instruction that Valgrind cannot run {}", where),
                           "If it was built with -march=native or -C target-cpu=native, build it for x86-64-v3. "
                           "Otherwise it may have hit a trap, or jumped into data.");
}

// From "unhandled instruction bytes: 0x62 0xF1 ...".
void check_for_undecodable(std::string_view log) {
  constexpr std::string_view kLead = "unhandled instruction";
  const size_t start = log.find(kLead);
  if (start == std::string_view::npos) return;
  std::vector<uint8_t> bytes;
  for (const std::string_view word : split(split_lines(log.substr(start)).front(), ' ')) {
    uint8_t byte = 0;
    if (word.starts_with("0x") && std::from_chars(&word[2], word.data() + word.size(), byte, 16).ec == std::errc()) {
      bytes.push_back(byte);
    }
  }
  throw undecodable_instruction(bytes);
}

}  // namespace

sys::Command ValgrindRun::launch_command(const sys::Path& tool, const std::vector<std::string>& tool_arguments) const {
  // The launcher looks for NAME-PLATFORM, and the program is given vgpreload_core-PLATFORM.so from the same folder.
  const std::string file = tool.filename();
  const size_t dash = file.find('-');
  const std::string preload = fmt::format("vgpreload_core{}.so", file.substr(dash));
  make_link(tool, folder().valgrind_lib() / file);
  make_link(valgrind_.tools / preload, folder().valgrind_lib() / preload);

  sys::Command launch = run_.steady();
  (*launch.env)["VALGRIND_LIB"] = folder().valgrind_lib();
  std::vector<std::string> words{valgrind_.launcher,
                                 "--tool=" + file.substr(0, dash),
                                 "--command-line-only=yes",  // No .valgrindrc or VALGRIND_OPTS.
                                 "--quiet",
                                 "--vgdb=no",
                                 "--trace-children=yes",
                                 "--fair-sched=yes",
                                 fmt::format("--max-threads={}", kThreadSlots),
                                 "--log-file=" + (folder().logs() / "%p").string()};
  if (const auto size = large_stack_size()) words.push_back(fmt::format("--main-stacksize={}", *size));
  words.insert(words.end(), tool_arguments.begin(), tool_arguments.end());
  launch.argv.insert(launch.argv.begin(), words.begin(), words.end());
  return launch;
}

void ValgrindRun::run(const sys::Path& tool, const std::vector<std::string>& tool_arguments) {
  const auto time_out_remedy = [this] {
    return uses_io_uring(processes())
               ? fmt::format("It uses io_uring, and while one thread waits in that, Valgrind stops all the others. {}",
                             kOwnEngine)
               : "Callgrind makes a program 10 to 100 times slower. Raise the timeout, or give the program less to do.";
  };
  run_.run(launch_command(tool, tool_arguments), [this] { return processes(); }, time_out_remedy);
  check_outcome();
}

void ValgrindRun::check_outcome() const {
  if (processes().empty()) {
    throw measurement_error(fmt::format("Valgrind could not start {}", run_.program()),
                            "Only programs for this machine's own 64-bit architecture can be counted, or scripts whose "
                            "interpreter exists. Check that it runs by itself.",
                            run_.log_tail());
  }
  const std::string said = logs();
  check_for_undecodable(said);
  if (contains(said, "debuginfo reader")) {
    throw measurement_error("this Valgrind cannot read the program's debug information",
                            "Build with -gdwarf-4, install a newer Valgrind, or use whyslow's own engine.");
  }
  check_thread_limit(run_.program(), said);
  if (run_.status().succeeded()) return;
  // Valgrind's account of a crash is a list of addresses; only its own troubles help.
  const std::string first = sys::tail_of_file(log_of(run_.first_process()));
  throw run_.failure(remedy_for_valgrinds_limit(said, run_.log_tail()),
                     run_.status().signal == 0 || contains(first, "WARNING") ? first : "");
}

Error ValgrindRun::lost_process(pid_t pid) const {
  return run_.lost_process("a process", sys::tail_of_file(log_of(pid), 40));
}

std::vector<pid_t> ValgrindRun::processes() const {
  std::vector<pid_t> pids;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder().logs(), ignored)) {
    if (const auto pid = parse_number<pid_t>(entry.path().filename().string())) pids.push_back(*pid);
  }
  std::ranges::sort(pids);
  return pids;
}

std::string ValgrindRun::logs() const {
  std::string all;
  for (const pid_t pid : processes()) all += sys::read_file_if_present(log_of(pid)).value_or("");
  return all;
}

void ValgrindRun::describe_in(profile::Profile& profile) const {
  run_.describe_in(profile);
  const std::set<std::string> refused = refused_system_calls(logs());
  if (refused.empty()) return;
  profile.warnings.add(
      WarningCode::kCountInexact,
      fmt::format("Valgrind refused system calls that it does not know (number {}), so the program may have taken "
                  "another path than it does by itself. A newer Valgrind may know them.",
                  fmt::join(refused, ", ")));
}

}  // namespace whyslow::measure
