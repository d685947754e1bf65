// Where the connection to whyslow comes from, and how it is kept from the program. This also defines core/channel.h.
#pragma once

#include "core/kernel.h"
#include "translator/linux/thread.h"

namespace engine::channel {

// A new one. A parent connects for its child, so that whyslow knows of a process before it exists.
int connect();
void say_started(std::string_view program);
// For a child that never came to be.
void cancel(int connection);

// For when whyslow has been told why.
[[noreturn]] void give_up();

// The program's calls on descriptors, to which the connection's is not open.
bool is_hidden(uint64_t descriptor);
int64_t close_range(const CallArguments& arguments);
// Call before the program duplicates a descriptor onto this one.
void make_way(uint64_t descriptor);

}  // namespace engine::channel
