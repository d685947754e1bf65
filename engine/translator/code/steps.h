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
inline constexpr uint32_t kLocalJumps = 1U << 15U;
alignas(4096) inline constinit std::array<LocalJump, kLocalJumps> local_jumps{};

// What a call site passes for its edge. The node's address is added to that, to give a step's key and its place.
inline constexpr unsigned kEdgeShift = 40;
// Nodes and edges that were made together tend to be used together, so neighbours stay neighbours.
inline uint64_t key_of(const Edge* edge) { return uint64_t{edge->id} << kEdgeShift | uint64_t{edge->id} << 4U; }

// A call of a PLT stub goes straight to where the stub would jump, and the stub is counted as if it had run.
struct StubCall {
  const Edge* edge;  // into the stub
  Addr stub;
  Location jump_site;
  uint64_t* counter;
  uint32_t instructions;
};
uint32_t add_stub_call(const StubCall& call);
void forget_stub_calls();

// Call when blocks or exits are renumbered, or an address may have come to belong to another function.
void forget_translated_steps();

}  // namespace engine
