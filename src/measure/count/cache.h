#pragma once

#include "measure/count/engine.h"

namespace whyslow::measure {

// Runs the command under the engine's cache simulator. The events are instructions, l1_misses, ll_misses and
// estimated_cycles, which is L1 hits + 5 x last-level hits + 35 x memory accesses.
profile::Profile simulate_caches(const Engine& engine, const sys::Command& command, CountOptions options);

// Adds the cache events to our own engine's profile of the same command. They have functions and lines,
// but no callers: each is a stack of one frame.
profile::Profile with_cache_events(profile::Profile counted, profile::Profile simulated);

}  // namespace whyslow::measure
