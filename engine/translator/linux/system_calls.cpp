#include "translator/linux/system_calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "core/channel.h"
#include "core/harness_timer.h"
#include "core/report.h"
#include "core/tallies.h"
#include "translator/code/dispatch.h"
#include "translator/linux/address_space.h"
#include "translator/linux/call_table.h"
#include "translator/linux/disguise.h"
#include "translator/linux/hidden_descriptors.h"
#include "translator/linux/own_files.h"
#include "translator/linux/turns.h"
#include "translator/routines.h"

namespace engine {
namespace {

constexpr Addr kInstructionLength = 2;

struct Call {
  int64_t number;
  CallArguments arguments;
  const CallRow& row;
};

struct stat status_of(uint64_t descriptor) {
  struct stat status{};
  system_call(SYS_fstat, descriptor, &status);
  return status;
}

bool is_on_channel(const Call& call) {
  if (!call.row.has(kOnDescriptor)) return true;
  const mode_t mode = status_of(call.arguments[0]).st_mode;
  return !S_ISREG(mode) && !S_ISCHR(mode);
}

int futex_operation(const Call& call) { return static_cast<int>(call.arguments[1]) & FUTEX_CMD_MASK; }

bool is_futex_wait(const Call& call) {
  const int operation = futex_operation(call);
  return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
}

bool may_wait(const Call& call) {
  if (call.number != SYS_futex) return !call.row.has(kPrompt);
  const int operation = futex_operation(call);
  return operation != FUTEX_WAKE && operation != FUTEX_WAKE_BITSET;
}

void tell_region(const Call& call) {
  if (call.number == SYS_futex)
    is_futex_wait(call) ? note_futex_wait(call.arguments[0]) : note_futex_wake(call.arguments[0]);
  if (call.row.has(kAwaitsInput) && is_on_channel(call)) note_wait_for_input();
  if (call.row.has(kSendsMessage) && is_on_channel(call)) note_message_sent();
}

int64_t pass_on(const Call& call) {
  Thread& self = current_thread();
  const bool steps_aside = live_threads.size() > 1 && may_wait(call);
  if (region_has_company()) tell_region(call);
  if (steps_aside) give_up_turn(self);
  const int64_t result = interruptible_call(call.number, call.arguments.data(), &self.has_signal);
  if (steps_aside) wait_for_turn(self);
  if (steps_aside && options.region) note_wait_ended();
  return result;
}

// Gives the result if the path is one that the engine must answer for. The call may come to name `path`.
std::optional<int64_t> redirect_path(Call& call, Path& path) {
  uint64_t& argument = call.arguments[call.row.path - 1];
  path.read_from_program(argument);
  const auto own = own_file_named(path.view());
  if (own && call.row.has(kOpens)) return open_own_file(*own, call.arguments[call.row.path]);
  const bool follows_links =
      call.number != SYS_lstat &&
      (call.row.link_flags == 0 || (call.arguments[call.row.link_flags - 1] & AT_SYMLINK_NOFOLLOW) == 0);
  if (own == OwnFile::kExecutable && follows_links) argument = address_of((path = link_to_program()).c_str());
  if (!follows_links && is_tree_alias(path.view())) argument = address_of(options.tree);
  return std::nullopt;
}

// Asked of the kernel at each read, because a descriptor can be inherited, duplicated or passed.
bool is_random_device(uint64_t descriptor) {
  constexpr dev_t kRandom = 0x108;
  constexpr dev_t kUrandom = 0x109;
  const struct stat status = status_of(descriptor);
  return S_ISCHR(status.st_mode) && (status.st_rdev == kRandom || status.st_rdev == kUrandom);
}

void replace_random_bytes(const Call& call, uint64_t size) {
  const iovec whole{pointer_at<void>(call.arguments[1]), size};
  for (const iovec& part : call.row.has(kReadsToBuffer)
                               ? std::span(&whole, 1)
                               : std::span(pointer_at<const iovec>(call.arguments[1]), call.arguments[2])) {
    const size_t filled = std::min(part.iov_len, size);
    current_record->random.fill(address_of(part.iov_base), filled);
    size -= filled;
  }
}

bool opens_input(const Call& call) {
  if (!call.row.has(kOpens)) return call.number == SYS_socket;
  const uint64_t flags = call.arguments[call.row.path];
  return (flags & O_ACCMODE) != O_WRONLY && (flags & (O_TRUNC | O_EXCL)) == 0;
}

// The program waits, so that whyslow sees the file before the program can change it.
void show_input(int32_t descriptor) {
  channel::send(protocol::Message::kOpened, &descriptor, sizeof descriptor);
  char answer = 0;
  channel::receive(&answer, sizeof answer);
}

void note_waiting_mask(const Call& call) {
  Addr mask = call.arguments[call.row.mask - 1];
  if (mask != 0 && call.row.has(kMaskIsIndirect)) mask = peek<Addr>(mask).value_or(0);
  if (mask != 0) current_thread().signal.waiting_mask = *pointer_at<SignalSet>(mask);
}

void follow_up(const Call& call, int64_t result) {
  const CallRow& row = call.row;
  if (row.has(kNeedsSpace) && (result == -ENOSPC || result == -EDQUOT)) note_full_disk();
  if (row.mask != 0 && result == -EINTR && current_thread().has_signal) note_waiting_mask(call);
  if (is_error(result)) return;
  if (call.number == SYS_futex && result > 0) favour_woken_thread();
  if (call.number == SYS_clock_gettime) after_clock_read(call.arguments[1]);
  if (options.watches_inputs && opens_input(call)) show_input(static_cast<int32_t>(result));
  if (options.seeded && result > 0 && (row.has(kReadsToBuffer) || row.has(kReadsToVector)) &&
      is_random_device(call.arguments[0]))
    replace_random_bytes(call, result);
}

int64_t perform(Call call) {
  if (current_thread().has_signal) return kRestartCall;
  if (call.row.has(kOnDescriptor) && is_hidden(call.arguments[0])) return -EBADF;
  if (call.row.has(kOnProcess) && is_parent_alias(call.arguments[0])) call.arguments[0] = options.supervisor;
  if (call.row.emulate != nullptr) return call.row.emulate(call.arguments);
  Path path;
  if (const auto result = call.row.path == 0 ? std::nullopt : redirect_path(call, path)) return *result;
  const int64_t result = pass_on(call);
  follow_up(call, result);
  return result;
}

void count_call(uint32_t number, Addr address, uint64_t* counter) {
  count_instructions(counter, 1);
  const Region* region = region_at(address);
  const bool is_in_vdso = region != nullptr && region->file == vdso_file;
  if (number == SYS_clock_gettime) before_clock_read(is_in_vdso ? ClockPath::kVdso : ClockPath::kSystemCall);
  if (!is_in_vdso) count_syscall(number);
}

}  // namespace

void make_system_call(Addr next, uint64_t* counter) {
  Thread& self = current_thread();
  const auto number = static_cast<uint32_t>(cpu[kRax]);
  const Addr address = next - kInstructionLength;
  if (std::exchange(self.restarts_at, 0) != address) count_call(number, address, counter);
  cpu[kRcx] = next;
  cpu[kR11] = cpu.flags();
  const int64_t result =
      perform({number, {cpu[kRdi], cpu[kRsi], cpu[kRdx], cpu[kR10], cpu[kR8], cpu[kR9]}, row_of_call(number)});
  if (result == kRestartCall) {
    self.restarts_at = address;

    resume(address);
  }
  cpu[kRax] = result;
  resume(next);
}

}  // namespace engine
