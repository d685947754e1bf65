// SPDX-License-Identifier: MIT
// What the engine's core needs from whatever runs the program: its host.
//
// The core keeps the call tree, the shadow stacks, the heap's books and the counters. It has no C or C++ run time, and
// knows nothing of how code is translated. A host defines the functions below, and those that channel.h, code_map.h and
// harness_timer.h declare. It fills in `options`, and has translated code call the functions of flow.h.
#pragma once

#include <cstddef>
#include <cstdint>

using Addr = uintptr_t;

namespace engine {

// The program shares our address space, so its addresses are our pointers.
template <typename T>
T* pointer_at(Addr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <typename T>
Addr address_of(T* pointer) {
  return reinterpret_cast<Addr>(pointer);
}

bool program_can_read(Addr address, size_t size);

namespace host {

// Memory that the program never sees. The first two never return null.
void* allocate_zeroed(size_t size);
void* reallocate(void* block, size_t size);
void release(void* block);
// Zeroed, and untouched until they are used. Null if there is no room.
void* reserve_pages(size_t size);
void release_pages(void* pages, size_t size);

// Of the running thread. Arguments are numbered from 0, as the System V ABI passes them.
inline constexpr unsigned kArgumentRegisters = 6;
uint64_t argument_register(unsigned index);
uint64_t result_register();
Addr stack_pointer();

}  // namespace host
}  // namespace engine
