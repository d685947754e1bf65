// SPDX-License-Identifier: MIT
#include "core/flow.h"

#include "core/containers.h"

namespace engine {

namespace {

// A jump that lowers the stack pointer by more than this has gone to another stack.
constexpr Addr kLargestPush = 4096;

// Recent steps through the tree, in front of its own table. Unlike that, each has one possible place,
// so that the CPU can predict a hit.
struct DirectStep {
  uint64_t key;
  Node* to;
};

struct alignas(32) IndirectStep {
  uint32_t from;
  uint32_t calls;  // 1, or 0 for a jump into the middle of a function
  Location site;
  Addr target;
  Node* to;
};

constexpr unsigned kDirectBits = 15;
constexpr unsigned kIndirectBits = 12;
using IndirectSteps = std::array<IndirectStep, size_t{1} << kIndirectBits>;
constinit std::array<DirectStep, size_t{1} << kDirectBits> direct_steps{};
constinit IndirectSteps indirect_calls{};
constinit IndirectSteps indirect_jumps{};

// What an indirect call or jump means, whatever the context.
struct Target {
  Location site;
  Addr address;
  const Edge* edge;
};
using Targets = std::array<Target, size_t{1} << kIndirectBits>;
constinit Targets call_targets{};
constinit Targets jump_targets{};

// The nodes lie in less than 4 GB, so the low half of an address tells them apart.
uint32_t node_key() { return static_cast<uint32_t>(address_of(running.node)); }

uint64_t direct_key(uint64_t edge) { return edge << 32U | node_key(); }

// Nodes and edges that were made together tend to be used together, so neighbours stay neighbours.
DirectStep& direct_step(uint64_t key) {
  return direct_steps[((static_cast<uint32_t>(key) / sizeof(Node)) * 5 + (key >> 32U)) % direct_steps.size()];
}

IndirectStep& indirect_step(IndirectSteps& steps, Location site, Addr target) {
  return steps[(node_key() / sizeof(Node) + (hash_of((site << 12U) + target) >> 40U)) % steps.size()];
}

bool matches(const IndirectStep& step, Location site, Addr target) {
  return ((step.from ^ node_key()) | (step.site ^ site) | (step.target ^ target)) == 0;
}

const Edge* edge_for(Location site, Addr address, bool call) {
  Target& cached = (call ? call_targets : jump_targets)[hash_of((site << 20U) ^ address) >> (64 - kIndirectBits)];
  if (cached.address != address || cached.site != site || cached.edge == nullptr) {
    const CodeRange code = code_at(address);
    const bool at_entry = code.is_entry(address) || code.object == protocol::kNoObject;
    const Transfer jump = at_entry ? Transfer::kTailCall : Transfer::kResume;
    cached = {site, address, edge_to(code.function, call ? Transfer::kCall : jump, site)};
  }
  return cached.edge;
}

void move_to(Node* node, uint64_t calls = 0) {
  settle();
  running.node = node;
  running.counting = running.markers_on & (static_cast<uint64_t>(node->in_region) | running.works_for_region);
  node->calls += calls & running.counting;
}

Node* follow(const Edge* edge) { return follow(running.node, edge, running.counting != 0); }

uint32_t calls_along(const Edge* edge) { return edge->transfer == Transfer::kResume ? 0 : 1; }

void enter(const Edge* edge) { move_to(follow(edge), calls_along(edge)); }

[[gnu::noinline]] void take_new_direct_step(uint64_t edge, uint64_t calls) {
  const uint64_t key = direct_key(edge);
  Node* to = follow(edge_numbered(static_cast<uint32_t>(edge)));
  direct_step(key) = {key, to};
  move_to(to, calls);
}

void take_direct_step(uint64_t edge, uint64_t calls) {
  const uint64_t key = direct_key(edge);
  const DirectStep& step = direct_step(key);
  if (step.key != key) [[unlikely]]
    return take_new_direct_step(edge, calls);
  move_to(step.to, calls);
}

[[gnu::noinline]] void take_new_indirect_step(Location site, Addr target, bool call) {
  const Edge* edge = edge_for(site, target, call);
  const bool stays = !call && edge->callee->id == running.node->function;
  IndirectStep& step = indirect_step(call ? indirect_calls : indirect_jumps, site, target);
  step = {node_key(), stays ? 0 : calls_along(edge), site, target, stays ? running.node : follow(edge)};
  move_to(step.to, step.calls);
}

void take_indirect_step(Location site, Addr target, bool call) {
  const IndirectStep& step = indirect_step(call ? indirect_calls : indirect_jumps, site, target);
  if (!matches(step, site, target)) [[unlikely]]
    return take_new_indirect_step(site, target, call);
  move_to(step.to, step.calls);
}

// There is always room for one frame; the caller makes room for the next.
bool push_fills_stack(Addr sp, Addr return_address) {
  CallStack& stack = *running.stack;
  Frame* frame = ++stack.top;
  *frame = {sp, return_address, running.node};
  return frame == stack.last;
}

[[gnu::noinline]] void grow_and_call(uint64_t edge) {
  running.stack->grow();
  take_direct_step(edge, 1);
}

[[gnu::noinline]] void grow_and_call(Location site, Addr target) {
  running.stack->grow();
  take_indirect_step(site, target, true);
}

// Ends `frame` and all inside it. `result` is null unless that frame is returning normally.
void leave(Frame* frame, const uint64_t* result = nullptr) {
  CallStack& stack = *running.stack;
  if (stack.watched_depth >= stack.depth_of(frame)) {
    end_heap_call(stack.heap_call, stack.watched_depth == stack.depth_of(frame) ? result : nullptr);
    stack.watched_depth = 0;
  }
  move_to(frame->caller);
  stack.top = frame - 1;
}

void switch_stack(CallStack* stack) {
  park(running.stack);
  running.stack = stack;
}

void jump_along(const Edge* edge) {
  if (running.node->function != edge->callee->id) enter(edge);
}

// Control has gone somewhere that neither a call, a tail call nor a plain return explains.
[[gnu::noinline]] void land(Location site, Addr target, Addr sp) {
  const Edge* edge = edge_for(site, target, false);
  const Function* function = edge->callee;
  Frame* top = running.stack->top;
  const bool pushed_a_little = sp < top->sp && top->sp - sp <= kLargestPush;
  if (CallStack* resumed = unpark_exact(function, sp)) {
    switch_stack(resumed);
    leave(resumed->top);
  } else if (pushed_a_little) {
    jump_along(edge);
  } else if (Frame* frame = running.stack->frame_left_for(function, sp)) {
    leave(frame);
  } else if (CallStack* holder = unpark_holding(function, sp)) {
    switch_stack(holder);
    leave(holder->frame_left_for(function, sp));
  } else if (running.stack->return_address_of(top) == target) {
    // The stack itself has moved, as Go's do.
    leave(top);
    jump_along(edge);
  } else if (top->caller == root_node() && top == running.stack->bottom) {
    // Nothing can return from here, as when the dynamic loader starts the program.
    move_to(root_node());
    begin_thread_at(target);
  } else if (running.node->function != function->id) {
    // A new coroutine. It stays a child of whatever started it.
    switch_stack(CallStack::create(running.node));
    enter(edge);
  }
}

[[gnu::noinline]] void return_unusually(Location site, Addr target, Addr sp) {
  Frame* top = running.stack->top;
  if (top->sp != sp || is_signal(top)) return land(site, target, sp);
  const bool expected = running.stack->return_address_of(top) == target;
  const uint64_t result = host::result_register();
  leave(top, &result);
  // The return address may have been replaced, as a retpoline does; that is then a tail call.
  if (!expected) take_indirect_step(site, target, false);
}

}  // namespace

void settle() {
  running.node->instructions += running.instructions;
  running.instructions = 0;
}

void set_markers_on(bool on) {
  running.markers_on = on ? 1 : 0;
  move_to(running.node);
}

[[gnu::flatten]] void on_call(uint64_t edge, Addr sp, Addr return_address) {
  if (push_fills_stack(sp + sizeof(Addr), return_address)) [[unlikely]]
    return grow_and_call(edge);
  take_direct_step(edge, 1);
}

[[gnu::flatten]] void on_indirect_call(Location site, Addr target, Addr sp, Addr return_address) {
  if (push_fills_stack(sp + sizeof(Addr), return_address)) [[unlikely]]
    return grow_and_call(site, target);
  take_indirect_step(site, target, true);
}

[[gnu::flatten]] void on_jump(uint64_t edge, uint64_t calls) { take_direct_step(edge, calls); }

[[gnu::flatten]] void on_indirect_jump(Location site, Addr target, Addr sp) {
  if (sp + sizeof(Addr) != running.stack->top->sp) [[unlikely]]
    return land(site, target, sp);
  take_indirect_step(site, target, false);
}

[[gnu::flatten]] void on_return(Location site, Addr target, Addr sp) {
  CallStack& stack = *running.stack;
  const Frame* frame = stack.top;
  if (frame->return_address != target || frame->sp != sp) [[unlikely]]
    return return_unusually(site, target, sp);
  --stack.top;
  move_to(frame->caller);
}

void begin_thread_at(Addr address) { move_to(follow(edge_for(protocol::kNowhere, address, true))); }

void interrupt_at(Addr sp, bool imprecise) {
  if (push_fills_stack(sp, imprecise ? kImpreciseSignalFrame : kSignalFrame)) running.stack->grow();
}

// The handler looks called, and returns to the C library's stub that ends the signal.
void begin_handler_at(Addr address, Addr sp) { on_indirect_call(protocol::kNowhere, address, sp, kNoReturn); }

bool end_handler() {
  for (Frame* frame = running.stack->top; frame != running.stack->bottom; --frame) {
    if (!is_signal(frame)) continue;
    leave(frame);
    return frame->return_address == kSignalFrame;
  }
  return true;
}

void continue_at(Addr address, Addr sp) {
  if (running.node->function != code_at(address).function->id) land(protocol::kNowhere, address, sp);
}

bool watch_return() {
  CallStack& stack = *running.stack;
  if (stack.watched_depth != 0 || stack.top == stack.bottom) return false;
  stack.watched_depth = stack.depth_of(stack.top);
  stack.watched_return_address = stack.top->return_address;
  stack.top->return_address = kNoReturn;
  return true;
}

void forget_targets() {
  indirect_calls = {};
  indirect_jumps = {};
  call_targets = {};
  jump_targets = {};
}

}  // namespace engine
