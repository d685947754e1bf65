// SPDX-License-Identifier: GPL-2.0-or-later
// `rep movs` and `rep stos` move whole cache lines, so counting each byte would make a long copy look many times dearer
// than the vector loop that it beats. They count as a start-up cost and one instruction for every 16 bytes, a little
// less than that loop. Their quadword forms, with which compilers clear and copy small structures, are near enough to
// their cost at one count a repetition, and the other string instructions really do take an element at a time.
#pragma once

#include <span>

#include "core.h"

namespace engine {

inline constexpr uint64_t kBlockMoveStartUp = 8;

// How many repetitions of this instruction count as one: a power of two. 0 if it is counted like any other.
inline uint64_t repetitions_per_count(std::span<const uint8_t> code) {
  constexpr uint64_t kBytesPerCount = 16;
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

}  // namespace engine
