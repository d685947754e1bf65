// SPDX-License-Identifier: GPL-2.0-or-later
// Removes writes to the program's registers that nothing can read.
//
// VEX keeps those registers in memory and, knowing nothing of the next block, brings all of them up
// to date at every exit. The flags alone take four stores. Nothing here is safe if a signal handler
// may resume in the middle of a block.
#pragma once

#include "core/code_map.h"

namespace engine {

// `code` holds the block's first instruction.
void trim_register_writes(IRSB& block, const CodeRange& code);

}  // namespace engine
