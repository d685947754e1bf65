// Sends this process's counts to whyslow. What has been sent is forgotten, so reports add up.
#pragma once

#include "core/heap.h"

namespace engine {

void send_report(HeapReport kind);
void discard_counts();
// For the summary.
void begin_lifetime();
void note_full_disk();

}  // namespace engine
