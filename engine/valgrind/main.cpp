// SPDX-License-Identifier: GPL-2.0-or-later
// whyslow's counting engine, a Valgrind tool. This file connects it to the core's events.
// docs/counting.md explains the design.

#include <fcntl.h>

#include "core/channel.h"
#include "core/flow.h"
#include "core/harness_timer.h"
#include "core/tallies.h"
#include "valgrind/disguise.h"
#include "valgrind/faults.h"
#include "valgrind/instrument.h"
#include "valgrind/placement.h"
#include "valgrind/randomness.h"
#include "valgrind/region_work.h"
#include "valgrind/report.h"
#include "valgrind/threads.h"
#include "valgrind/valgrind.h"
#include "whyslow.h"

extern "C" {
#include <callgrind.h>
#include <cerrno>
void VG_(atfork)(void (*before)(ThreadId), void (*parent)(ThreadId), void (*child)(ThreadId));
}

namespace engine {
namespace {

uint64_t forked_seed = 0;
const char* exec_path = nullptr;  // while the core is handling an exec

void before_fork(ThreadId thread) {
  forked_seed = next_child_seed(thread);
  keep_loop_that_forks();
  channel::before_fork();
}

void in_forked_child(ThreadId thread) {
  channel::after_fork_in_child();
  keep_only_thread(thread);
  reseed(thread, forked_seed);
  discard_counts();
  begin_lifetime();
}

// The core has checked the exec, and can no longer return from it.
void before_exec(ThreadId thread) {
  send_report(HeapReport::kReplaced);
  channel::send(protocol::Message::kReplacing, nullptr, 0, exec_path);
  exec_path = nullptr;
  channel::keep_across_exec();
  if (options.seeded) pass_on("--seed", next_child_seed(thread));
  if (options.markers) pass_on("--markers-on", running.markers_on);
  // All of a program that the region starts is the region's work.
  if (options.region && (running.node->in_region || running.works_for_region != 0)) pass_on("--region", 0);
}

void before_syscall(ThreadId thread, UInt number, UWord* arguments, UInt /*count*/) {
  if (number == __NR_clock_gettime) before_clock_read();
  count_syscall(number);
  note_system_call(thread, number, arguments);
  if (number == __NR_execve) exec_path = pointer_at<const char>(arguments[0]);
  if (number == __NR_execveat) exec_path = pointer_at<const char>(arguments[1]);
  if (number == __NR_kill && static_cast<int>(arguments[1]) != 0) {
    const auto pid = static_cast<int32_t>(arguments[0]);
    channel::send(protocol::Message::kSignalled, &pid, sizeof pid);
  }
  watch_for_fault_handlers(number, arguments);
  choose_precision();
}

bool opens_input(UInt number, const UWord* arguments) {
  const auto reads = [](UWord flags) { return (flags & O_ACCMODE) != O_WRONLY && (flags & (O_TRUNC | O_EXCL)) == 0; };
  return number == __NR_socket || (number == __NR_open && reads(arguments[1])) ||
         (number == __NR_openat && reads(arguments[2]));
}

bool writes_to_file(UInt number) {
  return number == __NR_write || number == __NR_writev || number == __NR_pwrite64 || number == __NR_pwritev ||
         number == __NR_sendfile || number == __NR_copy_file_range || number == __NR_openat || number == __NR_mkdir;
}

// The program waits, so that whyslow sees the file before the program can change it.
void show_input(int32_t descriptor) {
  channel::send(protocol::Message::kOpened, &descriptor, sizeof descriptor);
  char answer = 0;
  channel::receive(&answer, sizeof answer);
}

void after_syscall(ThreadId thread, UInt number, UWord* arguments, UInt /*count*/, SysRes result) {
  exec_path = nullptr;
  note_system_call_returned(thread);
  if (sr_isError(result) != 0) {
    channel::after_failed_fork();
    if (writes_to_file(number) && (sr_Err(result) == ENOSPC || sr_Err(result) == EDQUOT)) note_full_disk();
    constexpr UWord kLargeMapping = UWord{1} << 30U;
    if (number == __NR_mmap && arguments[1] >= kLargeMapping) note_refused_mapping();
  } else {
    if (number == __NR_clock_gettime) after_clock_read(arguments[1]);
    seed_syscall_result(thread, number, arguments, sr_Res(result));
    if (options.watches_inputs && opens_input(number, arguments)) show_input(static_cast<int32_t>(sr_Res(result)));
  }
  disguise_syscall_result(thread, number, arguments, result);
}

Bool on_request(ThreadId thread, UWord* words, UWord* answer) {
  *answer = 0;
  switch (words[0]) {
    case WHYSLOW_REQUEST_START:
    case WHYSLOW_REQUEST_STOP:
      *answer = 1;
      switch_counting(words[0] == WHYSLOW_REQUEST_START);
      return True;
    case VG_USERREQ__START_INSTRUMENTATION:
    case VG_USERREQ__STOP_INSTRUMENTATION:
      switch_counting(words[0] == VG_USERREQ__START_INSTRUMENTATION);
      return True;
    case VG_USERREQ__TOGGLE_COLLECT:
      // What an earlier start let through was set-up, now that the program has said what it wants.
      if (options.markers && !counting_was_toggled()) discard_counts();
      toggle_counting(thread);
      return True;
    case VG_USERREQ__ZERO_STATS:
      if (options.markers) discard_counts();
      return True;
    case VG_USERREQ__DUMP_STATS:
    case VG_USERREQ__DUMP_STATS_AT:
      if (options.markers) send_report(HeapReport::kInterim);
      return True;
    default:
      return False;
  }
}

void on_unmapped(Addr start, SizeT size) {
  if (forget_code(start, size)) forget_targets();
}

void on_mapped(Addr start, SizeT size, Bool /*read*/, Bool /*write*/, Bool execute, ULong /*debug_info*/) {
  // These addresses may have held generated code before.
  const bool file_code = execute != 0 && VG_(am_find_nsegment)(start)->kind == SkFileC;
  if (forget_code(start, size) || file_code) forget_targets();
}

void start() {
  channel::open();
  if (options.inherited_channel < 0) {
    options.supervisor = system_call(__NR_getppid);
    pass_on("--supervisor", options.supervisor);
  }
  begin_lifetime();
  shift_heap();
  configure_translation();
  init_tree();
  track_threads();
  VG_(atfork)(before_fork, [](ThreadId) { channel::after_fork_in_parent(); }, in_forked_child);
  VG_(track_new_mem_mmap)(on_mapped);
  VG_(track_die_mem_munmap)(on_unmapped);
  VG_(track_copy_mem_remap)([](Addr /*from*/, Addr to, SizeT size) { on_unmapped(to, size); });
}

void finish(Int /*status*/) {
  send_report(HeapReport::kExited);
  channel::send(protocol::Message::kFinished, nullptr, 0);
}

void describe_tool() {
  VG_(details_name)("whyslow");
  VG_(details_version)(nullptr);
  VG_(details_description)("whyslow's counting engine");
  VG_(details_copyright_author)("Under the GNU GPL, version 2 or later.");
  VG_(details_bug_reports_to)("the whyslow project");
  VG_(details_avg_translation_sizeB)(240);
  VG_(basic_tool_funcs)(start, instrument, finish);
  VG_(needs_command_line_options)(parse_option, [] {}, [] {});
  VG_(needs_syscall_wrapper)(before_syscall, after_syscall);
  VG_(needs_client_requests)(on_request);
}

}  // namespace
}  // namespace engine

// The linker routes the core's calls to these (--wrap in CMakeLists.txt).
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

VG_DETERMINE_INTERFACE_VERSION(engine::describe_tool)

// Valgrind reads no symbols or DWARF: that is most of its start-up, and some of it makes 3.19 abort.
ULong __wrap_vgPlain_di_notify_mmap() { return 0; }

// A debugging aid that takes a fifth of the time spent translating.
void __wrap_sanityCheckIRSB() {}

// A second round of optimisation after instrumenting, which finds next to nothing in ours.
IRSB* __wrap_cprop_BB(IRSB* block) { return block; }
void __wrap_do_deadcode_BB() {}

Int __real_vgPlain_do_exec(const HChar* program, engine::LoadRequest* request);
Int __wrap_vgPlain_do_exec(const HChar* program, engine::LoadRequest* request) {
  engine::shift_program(*request);
  return __real_vgPlain_do_exec(program, request);
}

void __real_vgPlain_nuke_all_threads_except(ThreadId survivor, Int reason);

void __wrap_vgPlain_nuke_all_threads_except(ThreadId survivor, Int reason) {
  if (engine::exec_path != nullptr) engine::before_exec(survivor);
  __real_vgPlain_nuke_all_threads_except(survivor, reason);
}
}
// NOLINTEND(bugprone-reserved-identifier)
