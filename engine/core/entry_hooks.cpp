// SPDX-License-Identifier: MIT
#include "core/entry_hooks.h"

#include "core/flow.h"
#include "core/harness_timer.h"
#include "core/heap.h"
#include "core/tallies.h"

namespace engine {

void on_function_entry(const Function* function) {
  if (running.stack->looping) {
    running.stack->looping = false;
    return;
  }
  if (is_timer(*function)) on_timer(function->timer);
  if (function->probes != 0 && running.counting != 0) count_probes(function->probes);
  if (is_allocator(*function)) begin_heap_call(function->allocator);
}

void on_selected(const Function* selector, Addr address) {
  const CodeRange code = code_at(address);
  if (!code.is_entry(address)) return;
  code.function->probes |= selector->probes;
  code.function->region |= selector->region;
  if (is_allocator(*selector)) code.function->allocator = selector->allocator;
}

void on_loop_to_entry() { running.stack->looping = true; }

uint64_t argument(unsigned number) {
  if (number <= host::kArgumentRegisters) return host::argument_register(number - 1);
  const Addr slot = host::stack_pointer() + ((number - host::kArgumentRegisters) * sizeof(uint64_t));
  return program_can_read(slot, sizeof(uint64_t)) ? *pointer_at<uint64_t>(slot) : 0;
}

}  // namespace engine
