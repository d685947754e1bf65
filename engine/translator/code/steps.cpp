#include "translator/code/steps.h"

#include "core/flow.h"
#include "core/memory.h"
#include "translator/code/dispatch.h"

namespace engine {

// The nodes lie in less than 4 GB, so the low half of an address tells them apart.
struct DirectStep {
  uint32_t from;
  uint32_t scaled_edge;
  Node* to;
};

struct IndirectStep {
  uint32_t from;
  ExitId exit;
  Addr target;
  Node* to;
  CodeAddress translation;
  uint32_t calls;  // 1, or 0 for a jump into the middle of a function
};

static_assert(sizeof(DirectStep) == kEdgeScale && sizeof(IndirectStep) == 32 && sizeof(Node) == 32);
static_assert(offsetof(Node, instructions) == NODE_INSTRUCTIONS && offsetof(Node, calls) == NODE_CALLS);
static_assert(offsetof(Frame, return_address) == FRAME_RETURN_ADDRESS && offsetof(Frame, caller) == FRAME_CALLER);
static_assert(offsetof(Frame, translation) == FRAME_TRANSLATION && sizeof(Frame) == FRAME_SIZE);
static_assert(offsetof(Running, settled) == RUNNING_SETTLED && offsetof(Running, counting) == RUNNING_COUNTING);
static_assert(offsetof(Running, counted_bits) == RUNNING_COUNTED_BITS && offsetof(Running, node) == RUNNING_NODE);
static_assert(offsetof(Running, stack.top) == RUNNING_TOP && offsetof(Running, stack.last) == RUNNING_LAST);

extern "C" {
alignas(4096) constinit std::array<DirectStep, DIRECT_STEPS> direct_steps{};
alignas(4096) constinit std::array<IndirectStep, INDIRECT_STEPS> indirect_steps{};
}

namespace {

uint32_t hash_of_target() { return static_cast<uint32_t>(scratch.target) * uint32_t{TARGET_HASH}; }

void remember_indirect_step(const Node* from, ExitId exit, uint32_t calls) {
  if (from->in_region != running.node->in_region) return;
  const uint32_t key = low_address(from);
  indirect_steps[((hash_of_target() >> 16U) + exit + (key / sizeof(Node))) % INDIRECT_STEPS] = {
      key, exit, scratch.target, running.node, static_cast<CodeAddress>(scratch.translation), calls};
}

void make_room_for_frame() {
  if (running.stack.top == running.stack.last) running.stack.grow();
}

// Null if the thread must go on by way of resume().
Block* ready_block(Addr address) { return must_stop() ? nullptr : find_block(address); }

}  // namespace

// routines.S calls these four. A call's frame has been pushed.

extern "C" void on_new_direct_call(uint32_t scaled_edge) {
  make_room_for_frame();
  const Node* from = running.node;
  enter(edge_numbered(scaled_edge / kEdgeScale));
  if (from->in_region != running.node->in_region) return;
  const uint32_t key = low_address(from);
  direct_steps[((key * 5) + scaled_edge) / kEdgeScale % DIRECT_STEPS] = {key, scaled_edge, running.node};
}

extern "C" void on_new_indirect_call(ExitId exit) {
  make_room_for_frame();
  const Node* from = running.node;
  enter(edge_for_call(exit_numbered(exit).site, scratch.target));
  Block* block = find_block(scratch.target);
  if (block == nullptr || (block->call_entry == 0 && !cache_has_room())) {
    *pointer_at<Addr>(cpu[kRsp]) = scratch.return_address;
    enter_function_at(scratch.target);
  }
  scratch.translation = call_entry_of(*block);
  remember_indirect_step(from, exit, 1);
}

extern "C" void on_new_jump(ExitId id) {
  const Exit& exit = exit_numbered(id);
  const Addr target = scratch.target;
  const Node* from = running.node;
  const Edge* edge = edge_for_jump(exit.site, target);
  const bool stays = edge->callee->id == from->function;
  const bool steps = !stays && (exit.kind == ExitKind::kFixedJump || is_tail_position(cpu[kRsp]));
  if (steps) enter(edge);
  if (!stays && !steps) land(exit.site, target, cpu[kRsp]);
  const Block* block = ready_block(target);
  if (block == nullptr) stays ? resume(target) : enter_function_at(target);
  scratch.translation = stays ? block->body : block->entry;
  if (stays) local_jumps[hash_of_target() >> (32 - kLocalJumpBits)] = {target, block->body, from->function + 1};
  if (stays || steps) remember_indirect_step(from, id, stays ? 0 : calls_along(edge));
}

extern "C" Addr on_unusual_return(ExitId id) {
  const Exit& exit = exit_numbered(id);
  const Addr target = scratch.target;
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

void forget_translated_steps() {
  zero_pages(indirect_steps.data(), sizeof indirect_steps);
  zero_pages(local_jumps.data(), sizeof local_jumps);
}

}  // namespace engine
