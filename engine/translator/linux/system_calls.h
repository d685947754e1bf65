// Makes the program's system calls, as call_table.h says.
#pragma once

#include "core/host.h"

namespace engine {

// For the instruction that ends at `next`, which has this counter. It goes on to run the program.
[[noreturn]] void make_system_call(Addr next, uint64_t* counter);

}  // namespace engine
