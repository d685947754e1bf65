// Watches the program's own allocator from outside: its arguments on entry, its result on return.
//
// Only the outermost allocating call of a stack counts, so a wrapper is one allocation. Releasing a
// block that is not known does nothing, so frees need no such rule.
#pragma once

#include "core/options.h"

namespace engine {

struct LiveBlock {
  Addr key;  // its address
  uint64_t size;
  uint32_t site;

  bool used() const { return key != 0; }
  static uint64_t hash(Addr address);
};

struct HeapCall {
  uint64_t size;
  uint32_t node;
  bool counted;  // it began inside the region and the markers
  bool in_place;
  Addr result_slot;
  Addr resized;
  LiveBlock before;  // the resized block, if it was known
};

void begin_heap_call(const protocol::AllocatorRole& role);
// `result` is null if the call never returned, as when `new` throws.
void end_heap_call(const HeapCall& call, const uint64_t* result);

enum class HeapReport : uint8_t {
  kInterim,   // no peak yet
  kReplaced,  // by exec, which leaks nothing
  kExited,
};

void want_heap_nodes();
void report_heap(HeapReport kind, protocol::Summary& summary);
// Forgets the totals that were reported, but not the live blocks or the peak.
void reset_heap_totals();
void reset_heap();

}  // namespace engine
