// SPDX-License-Identifier: GPL-2.0-or-later
#include "valgrind/string_instructions.h"

#include "core/flow.h"
#include "valgrind/valgrind.h"

namespace engine {
namespace {

constexpr uint64_t kBytesPerCount = 16;
constexpr int kCounter = offsetof(VexGuestAMD64State, guest_RCX);
constexpr int kSource = offsetof(VexGuestAMD64State, guest_RSI);
constexpr int kDestination = offsetof(VexGuestAMD64State, guest_RDI);

// A file's pages may lie beyond its end.
bool cannot_fault(Addr start, uint64_t size, bool writes) {
  const NSegment* segment = VG_(am_find_nsegment)(start);
  return segment != nullptr && segment->kind == SkAnonC && size <= segment->end - start &&
         (writes ? segment->hasW : segment->hasR) != 0;
}

}  // namespace

uint64_t repetitions_per_count(std::span<const uint8_t> code) {
  if (code.empty()) return 0;
  const uint8_t opcode = code.back();
  if (opcode != 0xa4 && opcode != 0xa5 && opcode != 0xaa && opcode != 0xab) return 0;
  bool repeats = false;
  uint64_t word = 4;
  for (const uint8_t prefix : code.first(code.size() - 1)) {
    if (prefix == 0xf3) {
      repeats = true;
    } else if (prefix == 0x66) {
      word = 2;
    } else {
      return 0;  // A quadword form, or another instruction whose last byte only looks like one of these.
    }
  }
  return repeats ? kBytesPerCount / ((opcode & 1U) != 0 ? word : 1) : 0;
}

void hurry_block_move(uint64_t opcode, uint64_t repetitions, uint64_t* counter) {
  const bool copies = opcode == 0xa4 || opcode == 0xa5;
  const uint64_t counts = (register_value(kCounter) / repetitions) - 1;
  const uint64_t size = counts * kBytesPerCount;
  const Addr from = register_value(kSource);
  const Addr to = register_value(kDestination);
  const bool ascends = register_value(offsetof(VexGuestAMD64State, guest_DFLAG)) == 1;
  if (!ascends || counts > UINT32_MAX || !cannot_fault(to, size, true)) return;
  if (copies && (!cannot_fault(from, size, false) || (to < from + size && from < to + size))) return;

  const ThreadId thread = VG_(get_running_tid)();
  if (copies) {
    VG_(memcpy)(pointer_at<void>(to), pointer_at<void>(from), size);
    set_register(thread, kSource, static_cast<Word>(from + size));
  } else {
    const uint64_t element = kBytesPerCount / repetitions;
    const uint64_t pattern = register_value(kResultRegister) & ((uint64_t{1} << (8 * element)) - 1);
    const uint64_t word = pattern * (~uint64_t{0} / ((uint64_t{1} << (8 * element)) - 1));
    for (uint64_t at = 0; at < size; at += sizeof word) __builtin_memcpy(pointer_at<void>(to + at), &word, sizeof word);
  }
  set_register(thread, kDestination, static_cast<Word>(to + size));
  set_register(thread, kCounter, static_cast<Word>(repetitions));
  *counter += counts * running.counting;
  running.instructions += counts * running.counting;
}

}  // namespace engine
