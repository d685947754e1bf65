// What the core keeps for each thread. It keeps `running` true across switches, and holds the state of the markers.
#pragma once

#include "core/call_stack.h"
#include "core/containers.h"
#include "core/random_stream.h"
#include "core/region_work.h"

namespace engine {

struct ThreadRecord {
  // These two are in `running` while the thread is the current one.
  CallStack stack;
  Node* node;
  RandomStream random;
  RegionWorker worker;
  bool toggled_on;
  bool muted;   // kept out of the count, from the next switch of the markers on
  bool timing;  // for a harness
};

// The one that ran last; null if it has ended.
inline ThreadRecord* current_record = nullptr;
inline constinit Vector<ThreadRecord*> live_threads;

// The current thread, if any, is the parent. The new one stands at the root until it begins.
void add_thread(ThreadRecord& thread);
// A child of vfork goes on from where its parent stands.
void add_borrower(ThreadRecord& child);
void remove_thread(ThreadRecord& thread);
void make_current(ThreadRecord& thread);
// After fork, only the thread that forked is left.
void keep_only_current_thread();
uint32_t threads_started();

// Of return addresses, in all stacks.
void forget_translations();

// Callgrind's toggle is for one thread; its start and stop are for all.
void toggle_counting();
void switch_counting(bool on);
bool counting_was_toggled();
bool counting_was_switched();

}  // namespace engine
