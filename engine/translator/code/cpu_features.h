// The processor that the program sees.
//
// By default that is the real one, less what tells its cores apart and the two extensions that cannot be translated.
// With a level it is a made-up one, the same on every machine down to its maker and caches, since libraries choose
// code by those too.
#pragma once

#include <cstdint>

namespace engine {

struct CpuidAnswer {
  uint32_t eax;
  uint32_t ebx;
  uint32_t ecx;
  uint32_t edx;
};

CpuidAnswer real_cpuid(uint32_t leaf, uint32_t subleaf);
uint64_t real_xcr0();

// Refuses a machine that lacks some of the level's features.
void check_cpu_level();
CpuidAnswer shown_cpuid(uint32_t leaf, uint32_t subleaf);
uint64_t shown_xcr0();

}  // namespace engine
