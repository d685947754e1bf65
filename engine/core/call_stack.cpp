// SPDX-License-Identifier: MIT
#include "core/call_stack.h"

#include "core/containers.h"

namespace engine {
namespace {

constexpr size_t kFirstFrames = 16;
constexpr Addr kAboveAll = ~Addr{0};

// By the `sp` of the top frame. A stack that is never resumed goes when its memory is used again.
constinit HashMap<Addr, CallStack*> parked;
constinit std::array<Addr, 64> recently_parked{};
size_t parked_so_far = 0;

CallStack* take_parked(MapEntry<Addr, CallStack*>* entry) {
  CallStack* stack = entry->value;
  parked.erase(entry);
  return stack;
}

}  // namespace

CallStack* CallStack::create(Node* origin) {
  auto* stack = allocate_zeroed<CallStack>();
  stack->top = stack->bottom = allocate_zeroed<Frame>(kFirstFrames);
  stack->last = stack->bottom + kFirstFrames - 1;
  *stack->bottom = {kAboveAll, kNoReturn, origin};
  stack->node = origin;
  return stack;
}

void CallStack::destroy() {
  host::release(bottom);
  host::release(this);
}

void CallStack::grow() {
  const size_t depth = depth_of(top);
  const size_t larger = (depth_of(last) + 1) * 2;
  bottom = static_cast<Frame*>(host::reallocate(bottom, larger * sizeof(Frame)));
  top = bottom + depth;
  last = bottom + larger - 1;
}

// Frames need not be in order of address: a signal handler may run on a stack of its own.
Frame* CallStack::frame_left_for(const Function* function, Addr sp) const {
  for (Frame* frame = top; frame != bottom; --frame) {
    const bool holds = frame->sp == sp || (frame->sp < sp && sp < frame[-1].sp);
    if (holds && frame->caller->function == function->id) return frame;
  }
  return nullptr;
}

void park(CallStack* stack) {
  if (stack->top == stack->bottom) {
    stack->destroy();
    return;
  }
  auto& entry = parked.claim(stack->top->sp);
  if (entry.used()) entry.value->destroy();
  entry.value = stack;
  recently_parked[parked_so_far++ % recently_parked.size()] = entry.key;
}

CallStack* unpark_exact(const Function* function, Addr sp) {
  auto* entry = parked.find(sp);
  return entry != nullptr && entry->value->top->caller->function == function->id ? take_parked(entry) : nullptr;
}

CallStack* unpark_holding(const Function* function, Addr sp) {
  for (const Addr key : recently_parked) {
    auto* entry = parked.find(key);
    const Frame* frame = entry == nullptr ? nullptr : entry->value->frame_left_for(function, sp);
    if (frame != nullptr && frame->sp == sp) return take_parked(entry);
  }
  return nullptr;
}

}  // namespace engine
