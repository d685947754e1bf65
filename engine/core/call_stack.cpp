#include "core/call_stack.h"

#include "core/containers.h"

namespace engine {
namespace {

constexpr size_t kFirstFrames = 15;
constexpr Addr kAboveAll = ~Addr{0} - sizeof(Addr);

struct ParkedStack {
  Addr key;  // the `sp` of its top frame
  CallStack stack;

  bool used() const { return stack.top != nullptr; }
  static uint64_t hash(Addr sp) { return hash_of(sp); }
};

// A stack that is never resumed goes when its memory is used again.
constinit HashTable<ParkedStack> parked;
// A coroutine that yields by longjmp is resumed a few frames below its top. One that jumps further is found if it is
// recent.
constexpr size_t kIndexedFrames = 6;
constinit HashMap<Addr, Addr> parked_by_frame;
constinit std::array<Addr, 64> recently_parked{};
size_t parked_so_far = 0;

CallStack take_parked(ParkedStack* entry) {
  const CallStack stack = entry->stack;
  parked.erase(entry);
  return stack;
}

}  // namespace

CallStack CallStack::create(Node* origin) {
  auto* frames = allocate_zeroed<Frame>(kFirstFrames);
  *frames = {kAboveAll, kNoReturn, origin, 0};
  return {.top = frames, .last = frames + kFirstFrames - 1, .bottom = frames};
}

CallStack CallStack::copy() const {
  auto* frames = allocate_zeroed<Frame>(depth_of(last) + 1);
  std::copy(bottom, top + 1, frames);
  return {.top = frames + depth_of(top), .last = frames + depth_of(last), .bottom = frames};
}

void CallStack::destroy() {
  release(bottom);
  *this = {};
}

void CallStack::grow() {
  const size_t depth = depth_of(top);
  const size_t larger = (depth_of(last) * 2) + 3;
  bottom = static_cast<Frame*>(reallocate(bottom, larger * sizeof(Frame)));
  top = bottom + depth;
  last = bottom + larger - 1;
}

void CallStack::forget_translations() {
  for (Frame* frame = top; frame != bottom; --frame) frame->translation = 0;
  watched_translation = 0;
}

// Frames need not be in order of address: a signal handler may run on a stack of its own. But most of a deep stack is,
// and a search that went through all of it at each switch of coroutines would take the square of its depth.
Frame* CallStack::frame_left_for(const Function* function, Addr sp) const {
  constexpr size_t kSearchedInTurn = 256;
  const auto is_it = [&](const Frame* frame) {
    const bool holds = frame->sp() == sp || (frame->sp() < sp && sp < frame[-1].sp());
    return holds && frame->caller->function == function->id;
  };
  Frame* frame = top;
  for (; frame != bottom && top - frame < static_cast<ptrdiff_t>(kSearchedInTurn); --frame) {
    if (is_it(frame)) return frame;
  }
  Frame* deep = std::partition_point(bottom + 1, frame + 1, [sp](const Frame& outer) { return outer.sp() > sp; });
  return deep <= frame && is_it(deep) ? deep : nullptr;
}

void park(CallStack stack) {
  if (stack.top == stack.bottom) return stack.destroy();
  ParkedStack& entry = parked.claim(stack.top->sp());
  if (entry.used()) entry.stack.destroy();
  entry.stack = stack;
  for (const Frame* frame = stack.top - 1;
       frame != stack.bottom && stack.top - frame <= static_cast<ptrdiff_t>(kIndexedFrames); --frame)
    parked_by_frame.claim(frame->sp()).value = entry.key;
  recently_parked[parked_so_far++ % recently_parked.size()] = entry.key;
}

std::optional<CallStack> unpark_exact(const Function* function, Addr sp) {
  ParkedStack* entry = parked.find(sp);
  if (entry == nullptr || entry->stack.top->caller->function != function->id) return std::nullopt;
  return take_parked(entry);
}

std::optional<CallStack> unpark_holding(const Function* function, Addr sp) {
  const auto holder = [&](Addr key) {
    ParkedStack* entry = parked.find(key);
    const Frame* frame = entry == nullptr ? nullptr : entry->stack.frame_left_for(function, sp);
    return frame != nullptr && frame->sp() == sp ? entry : nullptr;
  };
  const auto* indexed = parked_by_frame.find(sp);
  ParkedStack* found = indexed == nullptr ? nullptr : holder(indexed->value);
  for (size_t index = 0; found == nullptr && index < recently_parked.size(); ++index)
    found = holder(recently_parked[index]);
  return found == nullptr ? std::nullopt : std::optional(take_parked(found));
}

void forget_parked_translations() {
  for (ParkedStack& entry : parked.slots()) entry.stack.forget_translations();
}

}  // namespace engine
