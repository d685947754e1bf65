// Where the connection to whyslow comes from. This also defines core/channel.h.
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

}  // namespace engine::channel
