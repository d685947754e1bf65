// Flat counts. A run is straight-line code in one function. It has a counter for each way out of it, which stands for
// all its instructions up to there, so one pass costs one increment however many branches it did not take.
#pragma once

#include <span>

#include "core/code_map.h"

namespace engine {

// The instructions of a run have consecutive ids.
using InstructionId = uint32_t;

// Gives the id of the first.
InstructionId add_run(const CodeRange& code, Addr start, std::span<const uint8_t> lengths);
uint8_t length_of(InstructionId instruction);

// A new counter for some instructions of one run. It lies in the lowest 2 GB, in reach of translated code.
uint64_t* new_counter(InstructionId first, uint32_t instructions);
// The same one for the same arguments.
uint64_t* shared_counter(InstructionId first, uint32_t instructions);

bool counters_are_nearly_used_up();
// Ends all runs and counters, and keeps what they counted.
void fold_counters();

void report_counters();
void reset_counters();

}  // namespace engine
