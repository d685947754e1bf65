// Totals of a simulated data cache and branch predictor, for telling whether code that only moved still gets the same
// data. They need not match any real processor: they must only change when the pattern of accesses or branches does,
// and stay when nothing but addresses do.
#pragma once

#include "core/host.h"

namespace engine {

// Called by translated code.
void on_access(Addr address);
void on_branch(Addr site, uint64_t taken);
void on_indirect_branch(Addr site, Addr target);

void report_misses();
void reset_misses();

}  // namespace engine
