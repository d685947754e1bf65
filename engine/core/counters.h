// SPDX-License-Identifier: MIT
// Flat counts. A basic block is a run of instructions in one function that has no way out but its end;
// it has one counter, which the translated code bumps on entry.
#pragma once

#include <span>

#include "core/code_map.h"

namespace engine {

// Never 0.
using BasicBlockId = uint32_t;

// The basic block of instructions with these lengths; the same one each time code is translated again.
BasicBlockId basic_block_at(Location start, std::span<const uint8_t> lengths);

uint32_t instructions_in(BasicBlockId basic_block);

// Lies in the lowest 2 GB, so that one instruction can update it.
uint64_t* counter_of(BasicBlockId basic_block);

// The last run of `basic block` stopped `done_bytes` after its start. Takes back the instructions from
// there on, and returns how many they were; 0 if no instruction of the basic block starts there.
uint32_t cut_short(BasicBlockId basic_block, uint64_t done_bytes);

void report_counters();
void reset_counters();

}  // namespace engine
