// A shadow of one stack of the program: a thread's own, or a coroutine's.
#pragma once

#include "core/call_tree.h"
#include "core/heap.h"

namespace engine {

// One call that has not returned. A tail call adds no frame: it only changes the current node.
struct Frame {
  Addr slot;            // of the return address, on the program's stack
  Addr return_address;  // or one of the values below, which no return can match
  Node* caller;
  Addr translation;  // of the code at the return address; 0 if the engine must see the return

  // As it will be after the return.
  Addr sp() const { return slot + sizeof(Addr); }
};

inline constexpr Addr kNoReturn = ~Addr{0};
inline constexpr Addr kSignalFrame = ~Addr{1};

// A handle, which is moved to wherever the stack is: running, with a paused thread, or parked.
struct CallStack {
  // The bottom frame stands for no call; it leads back to `origin`, and lies above every address.
  static CallStack create(Node* origin);
  CallStack copy() const;
  void destroy();

  Frame* top;
  Frame* last;  // of the space allocated; `top` stays below it
  Frame* bottom;

  // The allocator call in progress.
  size_t watched_depth;  // 0 if there is none
  Addr watched_translation;
  HeapCall heap_call;
  Addr newest_block;  // freeing it makes it a temporary

  size_t depth_of(const Frame* frame) const { return static_cast<size_t>(frame - bottom); }

  void grow();
  void forget_translations();

  // The outermost of the frames that end if `function` goes on at `sp`, as after longjmp or a
  // throw; null if that function has no frame there.
  Frame* frame_left_for(const Function* function, Addr sp) const;
};

// Stacks that the program switched away from. Any thread may resume one.
void park(CallStack stack);
// The one whose innermost call was made by `function` at `sp`, as with swapcontext.
std::optional<CallStack> unpark_exact(const Function* function, Addr sp);
// One in which `function` has another frame at `sp`, as with longjmp between stacks.
std::optional<CallStack> unpark_holding(const Function* function, Addr sp);
void forget_parked_translations();

}  // namespace engine
