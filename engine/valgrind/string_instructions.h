// SPDX-License-Identifier: GPL-2.0-or-later
// `rep movs` and `rep stos` move whole cache lines, so counting each byte would make a long copy look many times dearer
// than the vector loop that it beats. They count as a start-up cost and one instruction for every 16 bytes, a little
// less than that loop. Their quadword forms, with which compilers clear and copy small structures, are near enough to
// their cost at one count a repetition, and the other string instructions really do take an element at a time.
#pragma once

#include <span>

#include "valgrind/valgrind.h"

namespace engine {

inline constexpr uint64_t kBlockMoveStartUp = 8;

// How many repetitions of this instruction count as one: a power of two. 0 if it is counted like any other.
uint64_t repetitions_per_count(std::span<const uint8_t> code);

// Called between two repetitions of such an instruction, when a multiple of `repetitions` is left. VEX would take one
// element at a time, so this does and counts all but the last few at once, where that cannot fault. It changes %rcx,
// %rsi and %rdi.
inline constexpr uint64_t kFewestToHurry = 64;
void hurry_block_move(uint64_t opcode, uint64_t repetitions, uint64_t* counter);

}  // namespace engine
