// Events that are counted by stack and value: system calls and probes.
#pragma once

#include "core/options.h"

namespace engine {

void count_syscall(uint32_t number);
// `probes` has a bit for each. Call on entry to the probed function.
void count_probes(uint32_t probes);

void want_tallied_nodes();
void report_tallies(protocol::Summary& summary);
void reset_tallies();

}  // namespace engine
