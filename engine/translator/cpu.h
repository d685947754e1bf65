// The program's registers while the engine runs.
//
// The engine is compiled to use no vector or floating-point register, and no thread pointer. So those stay in the
// processor as the program left them, in each thread, and only the ones here are ever saved.
#pragma once

#include <array>
#include <cstddef>

#include "core/host.h"
#include "translator/layout.h"

namespace engine {

// As instructions encode them.
enum Register : uint8_t {
  kRax,
  kRcx,
  kRdx,
  kRbx,
  kRsp,
  kRbp,
  kRsi,
  kRdi,
  kR8,
  kR9,
  kR10,
  kR11,
  kR12,
  kR13,
  kR14,
  kR15
};

// As the System V ABI passes them.
inline constexpr std::array<Register, host::kArgumentRegisters> kArgumentOrder{kRdi, kRsi, kRdx, kRcx, kR8, kR9};

inline constexpr uint64_t kCarryFlag = 0x1;
inline constexpr uint64_t kTrapFlag = 0x100;
inline constexpr uint64_t kDirectionFlag = 0x400;
inline constexpr uint64_t kOverflowFlag = 0x800;
inline constexpr uint64_t kStatusFlags = 0x8d5;  // those that arithmetic sets
inline constexpr uint64_t kAlignmentFlag = 0x40000;

struct Registers {
  std::array<uint64_t, 16> general;
  uint64_t status_flags;  // as `lahf; seto al` leaves them in %ax
  uint64_t other_flags;

  uint64_t& operator[](unsigned number) { return general[number]; }

  uint64_t flags() const {
    return (other_flags & ~kStatusFlags) | (status_flags >> 8U & kStatusFlags & 0xffU) |
           ((status_flags & 1U) != 0 ? kOverflowFlag : 0);
  }
  void set_flags(uint64_t value) {
    other_flags = value;
    status_flags = (value & 0xffU) << 8U | ((value & kOverflowFlag) != 0 ? 1 : 0);
  }
};
static_assert(offsetof(Registers, status_flags) == CPU_STATUS_FLAGS);
static_assert(offsetof(Registers, other_flags) == CPU_OTHER_FLAGS);

// What translated code passes to the routines and the engine. None of it outlives a turn.
struct Scratch {
  Addr engine_stack;  // the running thread's
  Addr target;        // of an indirect transfer
  Addr translation;   // of that target
  uint64_t exit;      // an ExitId
  uint64_t operand;   // %rcx before a `rep` instruction, an address that is used, or an allocator's argument
  uint64_t borrowed;  // the value of a register that stands in for %rip
};
static_assert(offsetof(Scratch, target) == SCRATCH_TARGET && offsetof(Scratch, translation) == SCRATCH_TRANSLATION);
static_assert(offsetof(Scratch, exit) == SCRATCH_EXIT && offsetof(Scratch, operand) == SCRATCH_OPERAND);

extern "C" {
alignas(64) inline constinit Registers cpu{};
alignas(64) inline constinit Scratch scratch{};
}

}  // namespace engine
