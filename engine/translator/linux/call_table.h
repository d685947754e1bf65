// What the engine must know of each system call. One that has no row is passed on as it is, and may wait.
#pragma once

#include "core/kernel.h"

namespace engine {

enum CallTrait : uint16_t {
  kPrompt = 1U << 0U,          // never waits for another thread, so it keeps the turn
  kOnDescriptor = 1U << 1U,    // its first argument is one
  kAwaitsInput = 1U << 2U,     // from a pipe or a socket, if it is on a descriptor
  kSendsMessage = 1U << 3U,    // likewise
  kNeedsSpace = 1U << 4U,      // on a disk
  kReadsToBuffer = 1U << 5U,   // the second argument
  kReadsToVector = 1U << 6U,   // likewise
  kOpens = 1U << 7U,           // its flags come after its path
  kMaskIsIndirect = 1U << 8U,  // its mask argument points at a pointer
  kOnProcess = 1U << 9U,       // its first argument is a pid
};

struct CallRow {
  uint16_t number = 0;
  uint16_t traits = 0;
  // Does the call in the kernel's place, with the turn.
  int64_t (*emulate)(const CallArguments&) = nullptr;
  // The numbers of some arguments, from 1 on; 0 if it has none.
  uint8_t path = 0;
  uint8_t link_flags = 0;  // with AT_SYMLINK_NOFOLLOW
  uint8_t mask = 0;        // of the signals to block while it waits

  bool has(CallTrait trait) const { return (traits & trait) != 0; }
};

const CallRow& row_of_call(uint64_t number);

}  // namespace engine
