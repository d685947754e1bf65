#include "measure/count/engine_errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <system_error>
#include "measure/count/counted_run.h"
#include "measure/count/labelled_counts.h"
#include "symbols/disassembly.h"

namespace whyslow::measure {
namespace {

using protocol::Obstacle;

std::optional<symbols::Disassembly> disassembly_of(const protocol::BadInstruction& instruction) {
  return symbols::disassemble({reinterpret_cast<const char*>(instruction.bytes.data()), instruction.bytes.size()});
}

std::string describe_instruction(const protocol::BadInstruction& instruction, Collector& collector) {
  const auto known = disassembly_of(instruction);
  return fmt::format(
      "{} {}",
      known ? fmt::format("`{}`", known->text) : fmt::format("the bytes {:02x}", fmt::join(instruction.bytes, " ")),
      collector.describe(instruction.location, instruction.function));
}

}  // namespace

Error refusal_error(const protocol::Refusal& refusal, std::string_view program, std::string_view path) {
  const std::string reason = std::generic_category().message(static_cast<int>(refusal.number));
  const auto natively = [](const std::string& cause) { return measurement_error(cause, kRunNatively); };
  switch (refusal.obstacle) {
    case Obstacle::kCannotExecute:
      return measurement_error(
          fmt::format("the engine could not start {}: {}", path.empty() ? program : path, reason),
          "Check that it runs by itself, and that its interpreter exists. A program that has changed "
          "its root folder cannot start others while it is counted.");
    case Obstacle::kCannotConnect:
      return measurement_error(
          fmt::format("a process of {} could not connect to whyslow: {}", program, reason),
          "A counted program must keep its user and its root folder, and have a file descriptor to "
          "spare, for as long as it starts processes.");
    case Obstacle::kOtherArchitecture:
      return measurement_error(fmt::format("{} is not an x86-64 program, so it cannot be counted", path),
                               fmt::format("Build it for 64 bits. {}", kRunNatively));
    case Obstacle::kPrivileged:
      return natively(fmt::format("{} is setuid or setgid, and the engine cannot give it those rights", path));
    case Obstacle::kUnreadable:
      return natively(fmt::format("{} may be executed but not read, so it cannot be translated", path));
    case Obstacle::kSystemCall:
      return measurement_error(
          fmt::format("{} uses the system call {} in a way that the engine cannot follow", program,
                      syscall_name(static_cast<int64_t>(refusal.number))),
          fmt::format("{} If it was built with a sanitizer, set ASAN_OPTIONS=detect_leaks=0 in `env`.", kRunNatively));
    case Obstacle::kSingleStep:
      return natively(
          fmt::format("{} sets the trap flag to step through itself, which the engine cannot follow", program));
    case Obstacle::kAddressTaken:
      return measurement_error(
          fmt::format("{} needs the address {:#x}, where the engine lies", program, refusal.number),
          fmt::format("Link it with -pie, or let the kernel choose the address. {}", kRunNatively));
    case Obstacle::kMissingFeatures:
      return measurement_error(fmt::format("this processor lacks some features of x86-64-v{}", refusal.number),
                               "Give `cpu` a lower level, or run on a newer machine.");
    case Obstacle::kNoXsave:
      return measurement_error("this processor lacks XSAVE, which the engine needs",
                               "Let the virtual machine pass its host's features on, or use --engine callgrind.");
    case Obstacle::kOutOfMemory:
      return measurement_error(fmt::format("the engine ran out of memory in {}", program),
                               "It reserves about 1.5 GB of address space: raise `ulimit -v`, or lower --max-stacks.");
    case Obstacle::kTooManyCalls:
      return natively(fmt::format("{} has more distinct calls than the engine has room for", program));
    case Obstacle::kEngineFault:
      return measurement_error(
          fmt::format("the engine crashed at {:#x} while it ran {}", refusal.number, program),
          "Unless the program writes to stray addresses, this is a fault in whyslow: please report "
          "it. Meanwhile, use --engine callgrind.");
  }
  return natively(fmt::format("the engine cannot count {}", program));
}

Error untranslatable_error(const protocol::BadInstruction& instruction, Collector& collector) {
  return measurement_error(
      fmt::format("the program reached an instruction that the engine cannot translate: {}",
                  describe_instruction(instruction, collector)),
      disassembly_of(instruction)
          ? fmt::format("Far transfers and the system calls of 32-bit programs cannot be counted. {}", kRunNatively)
          : "If it was built for Intel APX, build it without (-mno-apxf). Otherwise it may have jumped into data.");
}

std::string remedy_for_illegal(const protocol::BadInstruction& instruction, Collector& collector) {
  const auto known = disassembly_of(instruction);
  const std::string place = describe_instruction(instruction, collector);
  if (known && known->is_trap)
    return fmt::format("It reached a trap, {}, which compilers put where a program aborts.", place);
  return fmt::format(
      "This processor cannot run {}{}. Build the program for one that this machine is, such as with -march=x86-64-v3.",
      place, known ? fmt::format(", which belongs to {}", known->extension) : "");
}

}  // namespace whyslow::measure
