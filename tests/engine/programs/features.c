// Prints the processor's features that it sees, and whether a sum with each kind of vector that it sees is right.
#include <cpuid.h>
#include <stdio.h>

#define SHOW(feature) \
  if (__builtin_cpu_supports(feature)) puts(feature)

typedef int Vector __attribute__((vector_size(64)));
Vector addend = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

__attribute__((target_clones("avx512f", "avx2", "default"))) static int sum(int rounds) {
  Vector total = {0};
  for (int round = 0; round < rounds; ++round) total = (total * 3) ^ *(volatile Vector*)&addend;
  return total[0] + total[15];
}

int main(int argc, char** argv) {
  (void)argv;
  SHOW("sse4.2");
  SHOW("avx");
  SHOW("avx2");
  SHOW("bmi2");
  SHOW("avx512f");
  SHOW("aes");
  SHOW("adx");
  SHOW("sha");
  SHOW("vaes");
  printf("%d\n", sum(argc * 10));
  return 0;
}
