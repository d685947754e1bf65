// The steps through the call tree that translated code can take by itself.
//
// Each table is a cache with one possible place for a step, so that the processor can predict a hit. The routines ask
// the engine for a step that is not there; it takes the step, and remembers it unless it crosses the bounds of a
// region.
#pragma once

#include "translator/code/cache.h"

namespace engine {

// For an indirect jump that stays in its function, which is no step at all. Each site looks here first.
struct LocalJump {
  Addr target;
  CodeAddress translation;
  uint32_t function;  // its id and 1, so that an empty entry matches none
};
inline constexpr unsigned kLocalJumpBits = 14;
alignas(4096) inline constinit std::array<LocalJump, size_t{1} << kLocalJumpBits> local_jumps{};

// What a call site passes for its edge.
inline constexpr uint32_t kEdgeScale = 16;

// Call when blocks or exits are renumbered, or an address may have come to belong to another function.
void forget_translated_steps();

}  // namespace engine
