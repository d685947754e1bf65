#include "translator/code/steps.h"

#include "core/containers.h"
#include "core/flow.h"
#include "translator/code/dispatch.h"

namespace engine {

struct DirectStep {
  uint64_t key;
  Node* to;
};

// The nodes lie in less than 2 GB, so the low half of an address tells them apart.
struct IndirectStep {
  uint32_t from;
  ExitId exit;
  Addr target;
  uint64_t taken;  // while counting, and not yet handed in
  CodeAddress translation;
  int32_t distance;  // to the node that it leads to, in bytes
};

static_assert(sizeof(DirectStep) == 16 && sizeof(IndirectStep) == 32 && sizeof(Node) == 32);
static_assert(offsetof(Node, instructions) == NODE_INSTRUCTIONS && offsetof(Node, calls) == NODE_CALLS);
static_assert(offsetof(Frame, return_address) == FRAME_RETURN_ADDRESS && offsetof(Frame, caller) == FRAME_CALLER);
static_assert(offsetof(Frame, translation) == FRAME_TRANSLATION && sizeof(Frame) == FRAME_SIZE);
static_assert(offsetof(Running, settled) == RUNNING_SETTLED && offsetof(Running, counting) == RUNNING_COUNTING);
static_assert(offsetof(Running, counted_bits) == RUNNING_COUNTED_BITS && offsetof(Running, node) == RUNNING_NODE);
static_assert(offsetof(Running, stack.top) == RUNNING_TOP && offsetof(Running, stack.last) == RUNNING_LAST);

static_assert(offsetof(Running, stack.bottom) == RUNNING_BOTTOM &&
              offsetof(Running, stack.watched_depth) == RUNNING_WATCHED_DEPTH);
static_assert(offsetof(Running, stack.watched_translation) == RUNNING_WATCHED_TRANSLATION);
static_assert(offsetof(Running, stack.heap_call.event) == RUNNING_HEAP_EVENT &&
              offsetof(Running, stack.heap_call.is_plain) == RUNNING_HEAP_CALL_IS_PLAIN);
static_assert(offsetof(HeapEvent, node) == EVENT_NODE && offsetof(HeapEvent, counted) == EVENT_COUNTED);
static_assert(offsetof(HeapEvent, address) == EVENT_ADDRESS && sizeof(HeapEvent) == EVENT_BYTES);
static_assert(offsetof(HeapLog, events) == HEAP_LOG_EVENTS && sizeof heap_log.events == HEAP_LOG_BYTES);

extern "C" {
alignas(4096) constinit std::array<DirectStep, DIRECT_STEPS> direct_steps{};
alignas(4096) constinit std::array<IndirectStep, INDIRECT_STEPS> indirect_steps{};
}

namespace {

constinit Vector<StubCall> stub_calls;
// What `taken` stands for, beside each step: a call of this node, if any, and a pass through that of a stub.
struct Beneficiaries {
  uint32_t callee;
  uint32_t stub;
};
constinit std::array<Beneficiaries, INDIRECT_STEPS> beneficiaries{};
constinit Vector<uint32_t> used_places;

// The clock is left alone, so that it does not depend on which steps were remembered.
void count_stub(Node* node, const StubCall& call, uint64_t times) {
  node->instructions += times * call.instructions;
  *call.counter += times;
}

void hand_in(uint32_t place) {
  const uint64_t taken = std::exchange(indirect_steps[place].taken, 0);
  if (taken == 0) return;
  const auto [callee, stub] = beneficiaries[place];
  if (callee != 0) root_node()[callee].calls += taken;
  if (stub == 0) return;
  root_node()[stub].calls += taken;
  count_stub(root_node() + stub, stub_calls[exit_numbered(indirect_steps[place].exit).stub_call], taken);
}

void remember_indirect_step(const Node* from, uint32_t calls, const Node* stub = root_node()) {
  const auto distance = static_cast<int64_t>(address_of(running.node) - address_of(from));
  if (from->in_region != running.node->in_region || distance != static_cast<int32_t>(distance)) return;
  const uint32_t key = low_address(from);
  const auto exit = static_cast<ExitId>(scratch.exit);
  const uint32_t hash = static_cast<uint32_t>(scratch.target) * uint32_t{TARGET_HASH};
  const auto place = static_cast<uint32_t>(((hash >> 16U) + exit + (key / sizeof(Node))) % INDIRECT_STEPS);
  if (indirect_steps[place].exit == 0) used_places.push(place);
  hand_in(place);
  indirect_steps[place] = {
      key, exit, scratch.target, 0, static_cast<CodeAddress>(scratch.translation), static_cast<int32_t>(distance)};
  beneficiaries[place] = {calls == 0 ? 0 : index_of(running.node), index_of(stub)};
}

void make_room_for_frame() {
  if (running.stack.top == running.stack.last) running.stack.grow();
}

// Null if a call must go on by way of resume().
Block* callable_block(Addr address) {
  Block* block = find_block(address);
  return block != nullptr && (block->call_entry != 0 || cache_has_room()) ? block : nullptr;
}

// The routine's own return address is still on the program's stack.
[[noreturn]] void finish_call_at(Addr address) {
  cpu[kRsp] += sizeof(Addr);
  enter_function_at(address);
}

void take_stub_call(const StubCall& call) {
  const Node* from = running.node;
  enter(call.edge);
  const Edge* onward = edge_for_jump(call.jump_site, scratch.target);
  // Until it is bound, a stub leads to more of them.
  if (onward->callee->stub) finish_call_at(call.stub);
  Node* stub = running.node;
  count_stub(stub, call, running.counting);
  enter(onward);
  Block* block = callable_block(scratch.target);
  if (block == nullptr) finish_call_at(scratch.target);
  scratch.translation = call_entry_of(*block);
  if (stub->in_region == from->in_region) remember_indirect_step(from, calls_along(onward), stub);
}

}  // namespace

extern "C" void on_full_heap_log() { read_heap_log(); }

// routines.S calls these four too. A call's frame has been pushed.

extern "C" void on_new_direct_step(uint64_t edge_key) {
  make_room_for_frame();
  const Node* from = running.node;
  enter(edge_numbered(static_cast<uint32_t>(edge_key >> kEdgeShift)));
  const uint64_t key = edge_key + address_of(from);
  if (from->in_region == running.node->in_region)
    direct_steps[key / sizeof(DirectStep) % DIRECT_STEPS] = {key, running.node};
}

extern "C" void on_new_indirect_call() {
  make_room_for_frame();
  const Exit& exit = exit_numbered(static_cast<ExitId>(scratch.exit));
  if (exit.kind == ExitKind::kStubCall) return take_stub_call(stub_calls[exit.stub_call]);
  const Node* from = running.node;
  enter(edge_for_call(exit.site, scratch.target));
  Block* block = callable_block(scratch.target);
  if (block == nullptr) finish_call_at(scratch.target);
  scratch.translation = call_entry_of(*block);
  remember_indirect_step(from, 1);
}

extern "C" void on_new_jump() {
  const Exit& exit = exit_numbered(static_cast<ExitId>(scratch.exit));
  const Addr target = scratch.target;
  const Node* from = running.node;
  const Edge* edge = edge_for_jump(exit.site, target);
  const bool stays = edge->callee->id == from->function;
  const bool steps = !stays && (exit.kind == ExitKind::kFixedJump || is_tail_position(cpu[kRsp]));
  if (steps) enter(edge);
  if (!stays && !steps) land(exit.site, target, cpu[kRsp]);
  const Block* block = must_stop() ? nullptr : find_block(target);
  if (block == nullptr) stays ? resume(target) : enter_function_at(target);
  scratch.translation = stays ? block->body : block->entry;
  if (stays) local_jumps[target % kLocalJumps] = {target, block->body, from->function + 1};
  if (stays || steps) remember_indirect_step(from, stays ? 0 : calls_along(edge));
}

extern "C" Addr on_unusual_return() {
  const Exit& exit = exit_numbered(static_cast<ExitId>(scratch.exit));
  const Addr target = *pointer_at<Addr>(cpu[kRsp]);
  cpu[kRsp] += sizeof(Addr) + exit.detail;
  Addr translation = on_return(exit.site, target, cpu[kRsp]);
  if (translation == 0) {
    const Block* block = find_block(target);
    // What a retpoline returns to is entered.
    if (block == nullptr || block->function != running.node->function || must_stop()) enter_function_at(target);
    translation = block->entry;
  } else if (must_stop()) {
    resume(target);
  }
  cpu[kRsp] -= sizeof(Addr);
  return translation;
}

uint32_t add_stub_call(const StubCall& call) {
  stub_calls.push(call);
  return stub_calls.size() - 1;
}

void forget_stub_calls() { stub_calls.clear(); }

void host::hand_in_counts() {
  for (const uint32_t place : used_places) hand_in(place);
}

void forget_translated_steps() {
  host::hand_in_counts();
  for (const uint32_t place : used_places) indirect_steps[place] = {};
  used_places.clear();
  zero_pages(local_jumps.data(), sizeof local_jumps);
}

}  // namespace engine
