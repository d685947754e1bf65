// The vector and floating-point registers, for the few times that the engine must put them aside.
#pragma once

#include "core/host.h"

namespace engine {

// Refuses a processor without XSAVE.
void init_vector_state(uint64_t hardware_capabilities_2);

// The XSAVE components that are saved, and the size of their standard form. An area is aligned to 64 bytes.
uint64_t vector_components();
uint32_t vector_state_size();

void save_vector_state(void* area);
void restore_vector_state(const void* area);
// To what a program or a signal handler starts with.
void reset_vector_state();

// While one lives, the engine may call an ordinary library. They do not nest.
class LibraryScope {
 public:
  LibraryScope();
  LibraryScope(const LibraryScope&) = delete;
  LibraryScope& operator=(const LibraryScope&) = delete;
  ~LibraryScope();

 private:
  Addr programs_thread_pointer_;
};

}  // namespace engine
