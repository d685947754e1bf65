// Prints the steps between readings of the cycle counter.
#include <stdio.h>
#include <x86intrin.h>

int main(void) {
  for (int i = 0; i < 64; i++) {
    const unsigned long long before = __rdtsc();
    printf("%lld\n", (long long)(__rdtsc() - before));
  }
  return 0;
}
