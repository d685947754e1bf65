// The system calls that change the program's memory map. Each takes and gives what the kernel's does.
#pragma once

#include "core/host.h"
#include "core/kernel.h"

namespace engine {

int64_t map_memory(const CallArguments& arguments);
int64_t unmap_memory(const CallArguments& arguments);
int64_t remap_memory(const CallArguments& arguments);
int64_t protect_memory(const CallArguments& arguments);
int64_t protect_memory_with_key(const CallArguments& arguments);
int64_t advise_on_memory(const CallArguments& arguments);
// Only what the program has now: the kernel would lock all that the engine reserves too.
int64_t lock_all_memory(const CallArguments& arguments);
int64_t move_break(const CallArguments& arguments);
int64_t attach_segment(const CallArguments& arguments);
int64_t detach_segment(const CallArguments& arguments);

// The main stack ends at kFarEnd, and all this is kept free for it to grow into.
inline constexpr uint64_t kStackReserve = uint64_t{1} << 37U;
void map_main_stack(int protection);

}  // namespace engine
