#include "entropy.h"

#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

enum { kReadings = 1024, kMostStuck = kReadings * 9 / 10, kMemory = 65536 };

static volatile uint8_t memory[kMemory];

/* A reading is stuck if the time that the work took, its change, or the change of that is zero. */
uint64_t jitter_seed(void) {
  uint64_t seed = 0;
  uint64_t last = __rdtsc();
  uint64_t last_step = 0;
  uint64_t last_change = 0;
  int stuck = 0;
  for (int i = 0; i < kReadings; i++) {
    for (uint64_t touch = 0; touch < 64 + (seed >> 56); touch++) memory[(seed + touch * 4099) % kMemory]++;
    const uint64_t step = __rdtsc() - last;
    const uint64_t change = step - last_step;
    stuck += step == 0 || change == 0 || change == last_change;
    seed = (seed ^ step) * 0x9e3779b97f4a7c15U + 1;
    last += step;
    last_step = step;
    last_change = change;
  }
  if (stuck <= kMostStuck) return seed;
  fputs("bench: the clock has too little jitter to seed from\n", stderr);
  abort();
}
