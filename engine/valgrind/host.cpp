// SPDX-License-Identifier: GPL-2.0-or-later
#include "core/host.h"

#include <array>

#include "valgrind/valgrind.h"

namespace engine {

bool program_can_read(Addr address, size_t size) {
  constexpr UInt kRead = 1;
  return VG_(am_is_valid_for_client)(address, size, kRead) != 0;
}

namespace host {

// Valgrind's releases differ in what they return.
inline void* pages_or_null(void* pages) { return pages; }
inline void* pages_or_null(SysRes result) {
  return sr_isError(result) != 0 ? nullptr : pointer_at<void>(sr_Res(result));
}

void* allocate_zeroed(size_t size) { return VG_(calloc)("whyslow", 1, size); }
void* reallocate(void* block, size_t size) { return VG_(realloc)("whyslow", block, size); }
void release(void* block) { VG_(free)(block); }
void* reserve_pages(size_t size) { return pages_or_null(VG_(am_shadow_alloc)(size)); }
void release_pages(void* pages, size_t size) { VG_(am_munmap_valgrind)(address_of(pages), size); }

uint64_t argument_register(unsigned index) {
  constexpr std::array<int, kArgumentRegisters> kRegisters{
      offsetof(VexGuestAMD64State, guest_RDI), offsetof(VexGuestAMD64State, guest_RSI),
      offsetof(VexGuestAMD64State, guest_RDX), offsetof(VexGuestAMD64State, guest_RCX),
      offsetof(VexGuestAMD64State, guest_R8),  offsetof(VexGuestAMD64State, guest_R9)};
  return register_value(kRegisters[index]);
}

uint64_t result_register() { return register_value(kResultRegister); }
Addr stack_pointer() { return register_value(kStackPointer); }

}  // namespace host
}  // namespace engine
