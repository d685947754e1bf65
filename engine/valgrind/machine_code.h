// SPDX-License-Identifier: GPL-2.0-or-later
// The counting instructions, written as machine code.
//
// VEX would turn each counter update into a load, an add and a store, and spend much of its time
// translating them. Instead a basic block is announced by one write to an unused register slot, and the
// instruction that VEX emits for that write is swapped for ours.
#pragma once

#include "core/counters.h"

namespace engine {

IRStmt* count_basic_block(BasicBlockId basic_block);

// Call for each block. Fails if those of the block before were not all swapped.
void expect_placeholders(unsigned count);

}  // namespace engine
