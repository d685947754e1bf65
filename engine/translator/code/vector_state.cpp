#include "translator/code/vector_state.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>

#include <cstring>

#include "core/channel.h"
#include "core/kernel.h"
#include "translator/code/cpu_features.h"

namespace engine {
namespace {

// The x87, SSE, AVX and AVX-512 registers. Nothing that the engine runs touches the others.
constexpr uint64_t kWantedComponents = 0xe7;
constexpr size_t kHeaderOffset = 512;
constexpr size_t kHeaderSize = 64;

struct alignas(64) InitialState {
  std::array<uint32_t, 6> x87{};
  uint32_t mxcsr = 0x1f80;
  std::array<uint8_t, kPageSize - 28> rest{};
};
constexpr InitialState kInitialState;
constinit InitialState put_aside;

uint64_t components = 0;
uint32_t state_size = kHeaderOffset + kHeaderSize;
bool has_base_instructions = false;
Addr own_thread_pointer = 0;

Addr thread_pointer() {
  Addr base = 0;
  if (has_base_instructions) {
    asm volatile("rdfsbase %0" : "=r"(base));
  } else {
    system_call(SYS_arch_prctl, ARCH_GET_FS, &base);
  }
  return base;
}

void set_thread_pointer(Addr base) {
  if (has_base_instructions) {
    asm volatile("wrfsbase %0" : : "r"(base) : "memory");
  } else {
    system_call(SYS_arch_prctl, ARCH_SET_FS, base);
  }
}

}  // namespace

void init_vector_state(uint64_t hardware_capabilities_2) {
  if ((real_cpuid(1, 0).ecx & bit_OSXSAVE) == 0) channel::refuse(protocol::Obstacle::kNoXsave);
  components = real_xcr0() & kWantedComponents;
  const CpuidAnswer last = real_cpuid(0xd, static_cast<uint32_t>(std::bit_width(components)) - 1);
  if (components > 3) state_size = last.ebx + last.eax;
  has_base_instructions = (hardware_capabilities_2 & HWCAP2_FSGSBASE) != 0;
  own_thread_pointer = thread_pointer();
  set_thread_pointer(0);
}

uint64_t vector_components() { return components; }

uint32_t vector_state_size() { return state_size; }

void save_vector_state(void* area) {
  std::memset(static_cast<char*>(area) + kHeaderOffset, 0, kHeaderSize);
  asm volatile("xsave64 (%0)" : : "r"(area), "a"(components), "d"(0) : "memory");
}

void restore_vector_state(const void* area) {
  asm volatile("xrstor64 (%0)" : : "r"(area), "a"(components), "d"(0) : "memory");
}

void reset_vector_state() { restore_vector_state(&kInitialState); }

LibraryScope::LibraryScope() : programs_thread_pointer_(thread_pointer()) {
  save_vector_state(&put_aside);
  set_thread_pointer(own_thread_pointer);
}

LibraryScope::~LibraryScope() {
  set_thread_pointer(programs_thread_pointer_);
  restore_vector_state(&put_aside);
}

}  // namespace engine
