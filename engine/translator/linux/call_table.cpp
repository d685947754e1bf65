#include "translator/linux/call_table.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/prctl.h>

#include "core/channel.h"
#include "core/harness_timer.h"
#include "translator/linux/disguise.h"
#include "translator/linux/exec.h"
#include "translator/linux/hidden_descriptors.h"
#include "translator/linux/memory_calls.h"
#include "translator/linux/processes.h"
#include "translator/linux/signal_frame.h"
#include "translator/linux/signals.h"
#include "translator/linux/turns.h"

namespace engine {
namespace {

// The kernel would restart a sequence by the address of its translation. The C library does without.
int64_t unavailable(const CallArguments& /*arguments*/) { return -ENOSYS; }

// The program would see or stop the engine, or wait for a thread that cannot run meanwhile.
template <int64_t kNumber>
int64_t refused(const CallArguments& /*arguments*/) {
  channel::refuse(protocol::Obstacle::kSystemCall, kNumber);
}

template <int64_t kNumber>
int64_t duplicate_onto(const CallArguments& arguments) {
  make_way(arguments[1]);
  return system_call(kNumber, arguments);
}

int64_t call_getrandom(const CallArguments& arguments) {
  const int64_t size = system_call(SYS_getrandom, arguments);
  if (options.seeded && size > 0) current_record->random.fill(arguments[0], size);
  return size;
}

int64_t call_kill(const CallArguments& arguments) {
  // Asking whether the parent is alive still works.
  return is_parent_alias(arguments[0]) ? 0 : system_call(SYS_kill, arguments);
}

int64_t call_sched_yield(const CallArguments& /*arguments*/) {
  end_turn();
  return system_call(SYS_sched_yield);
}

int64_t call_seccomp(const CallArguments& arguments) {
  channel::send(protocol::Message::kSandboxed, nullptr, 0);
  return system_call(SYS_seccomp, arguments);
}

int64_t call_prctl(const CallArguments& arguments) {
  if (arguments[0] == PR_SET_SYSCALL_USER_DISPATCH) return refused<SYS_prctl>(arguments);
  if (arguments[0] == PR_SET_SECCOMP) channel::send(protocol::Message::kSandboxed, nullptr, 0);
  return system_call(SYS_prctl, arguments);
}

int64_t call_arch_prctl(const CallArguments& arguments) {
  // The processor's shadow stack would hold the addresses of translations.
  const uint64_t family = arguments[0] >> 12U;
  if (family == 0x3 || family == 0x5) return -EINVAL;
  return arguments[0] == ARCH_SET_CPUID ? -ENODEV : system_call(SYS_arch_prctl, arguments);
}

constexpr uint16_t kReads = kOnDescriptor | kAwaitsInput;
constexpr uint16_t kWrites = kOnDescriptor | kNeedsSpace;

constexpr auto kRows = std::to_array<CallRow>({
    // Memory.
    {SYS_mmap, 0, map_memory},
    {SYS_munmap, 0, unmap_memory},
    {SYS_mremap, 0, remap_memory},
    {SYS_mprotect, 0, protect_memory},
    {SYS_pkey_mprotect, 0, protect_memory_with_key},
    {SYS_madvise, 0, advise_on_memory},
    {SYS_mlockall, 0, lock_all_memory},
    {SYS_brk, 0, move_break},
    {SYS_shmat, 0, attach_segment},
    {SYS_shmdt, 0, detach_segment},
    {SYS_userfaultfd, 0, refused<SYS_userfaultfd>},
    {SYS_membarrier, kPrompt},
    // Threads and processes.
    {SYS_clone, 0, call_clone},
    {SYS_clone3, 0, call_clone3},
    {SYS_fork, 0, call_fork},
    {SYS_vfork, 0, call_vfork},
    {SYS_execve, 0, call_execve},
    {SYS_execveat, 0, call_execveat},
    {SYS_exit, 0, exit_thread},
    {SYS_exit_group, 0, exit_process},
    {SYS_sched_yield, 0, call_sched_yield},
    {SYS_rseq, 0, unavailable},
    {SYS_ptrace, 0, refused<SYS_ptrace>},
    {SYS_seccomp, 0, call_seccomp},
    {SYS_prctl, 0, call_prctl},
    {SYS_arch_prctl, 0, call_arch_prctl},
    {SYS_getppid, 0, call_getppid},
    {SYS_getpid, kPrompt},
    {SYS_gettid, kPrompt},
    {SYS_getuid, kPrompt},
    {SYS_geteuid, kPrompt},
    {SYS_getrusage, kPrompt},
    {SYS_set_tid_address, kPrompt},
    {SYS_set_robust_list, kPrompt},
    {SYS_sched_getaffinity, kPrompt | kOnProcess},
    {SYS_sched_getparam, kPrompt | kOnProcess},
    {SYS_sched_getscheduler, kPrompt | kOnProcess},
    {SYS_getpgid, kPrompt | kOnProcess},
    {SYS_getsid, kPrompt | kOnProcess},
    {SYS_pidfd_open, kPrompt | kOnProcess},
    {SYS_getcpu, kPrompt},
    {SYS_prlimit64, kPrompt | kOnProcess},
    // Signals.
    {SYS_rt_sigaction, 0, set_signal_action},
    {SYS_rt_sigreturn, 0, return_from_handler},
    {SYS_sigaltstack, 0, set_alternate_stack},
    {SYS_kill, 0, call_kill},
    {SYS_tgkill, kPrompt},
    {SYS_rt_sigprocmask, kPrompt},
    {.number = SYS_rt_sigsuspend, .mask = 1},
    // Time and randomness.
    {SYS_clock_gettime, kPrompt},
    {SYS_clock_getres, kPrompt},
    {SYS_gettimeofday, kPrompt},
    {SYS_time, kPrompt},
    {SYS_getrandom, 0, call_getrandom},
    // Paths.
    {SYS_getcwd, 0, call_getcwd},
    {SYS_readlink, 0, call_readlink},
    {SYS_readlinkat, 0, call_readlinkat},
    {.number = SYS_open, .traits = kOpens | kNeedsSpace, .path = 1},
    {.number = SYS_openat, .traits = kOpens | kNeedsSpace, .path = 2},
    {.number = SYS_stat, .traits = kPrompt, .path = 1},
    {.number = SYS_lstat, .traits = kPrompt, .path = 1},
    {.number = SYS_newfstatat, .traits = kPrompt | kOnDescriptor, .path = 2, .link_flags = 4},
    {.number = SYS_statx, .traits = kPrompt | kOnDescriptor, .path = 2, .link_flags = 3},
    {SYS_mkdir, kNeedsSpace},
    // Descriptors.
    {SYS_close, kOnDescriptor},
    {SYS_close_range, 0, call_close_range},
    {SYS_dup, kPrompt | kOnDescriptor},
    {SYS_dup2, kOnDescriptor, duplicate_onto<SYS_dup2>},
    {SYS_dup3, kOnDescriptor, duplicate_onto<SYS_dup3>},
    {SYS_fcntl, kOnDescriptor},
    {SYS_ioctl, kOnDescriptor},
    {SYS_fstat, kPrompt | kOnDescriptor},
    {SYS_lseek, kPrompt | kOnDescriptor},
    {SYS_read, kReads | kReadsToBuffer},
    {SYS_readv, kReads | kReadsToVector},
    {SYS_pread64, kOnDescriptor | kReadsToBuffer},
    {SYS_preadv, kOnDescriptor | kReadsToVector},
    {SYS_preadv2, kOnDescriptor | kReadsToVector},
    {SYS_write, kWrites | kSendsMessage},
    {SYS_writev, kWrites | kSendsMessage},
    {SYS_pwrite64, kWrites},
    {SYS_pwritev, kWrites},
    {SYS_sendfile, kWrites},
    {SYS_copy_file_range, kWrites},
    // Sockets, and waiting for several things.
    {SYS_accept, kReads},
    {SYS_accept4, kReads},
    {SYS_recvfrom, kReads},
    {SYS_recvmsg, kReads},
    {SYS_connect, kOnDescriptor | kSendsMessage},
    {SYS_sendto, kOnDescriptor | kSendsMessage},
    {SYS_sendmsg, kOnDescriptor | kSendsMessage},
    {SYS_poll, kAwaitsInput},
    {SYS_select, kAwaitsInput},
    {SYS_epoll_wait, kAwaitsInput},
    {.number = SYS_ppoll, .traits = kAwaitsInput, .mask = 4},
    {.number = SYS_pselect6, .traits = kAwaitsInput | kMaskIsIndirect, .mask = 6},
    {.number = SYS_epoll_pwait, .traits = kAwaitsInput, .mask = 5},
    {.number = SYS_epoll_pwait2, .traits = kAwaitsInput, .mask = 5},
    {SYS_io_uring_enter, kAwaitsInput},
});

constexpr auto kRowsByNumber = [] {
  std::array<CallRow, std::ranges::max(kRows, {}, &CallRow::number).number + 1> rows{};
  for (const CallRow& row : kRows) rows[row.number] = row;
  return rows;
}();

}  // namespace

const CallRow& row_of_call(uint64_t number) {
  static constexpr CallRow kUsual;
  return number < kRowsByNumber.size() ? kRowsByNumber[number] : kUsual;
}

}  // namespace engine
