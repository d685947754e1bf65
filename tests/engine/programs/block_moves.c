// Runs `rep movs` and `rep stos` of every width, length, direction and overlap, and prints a hash of what they did.
#include <stdint.h>
#include <stdio.h>

static unsigned char memory[1 << 15];
static uint64_t hash;

#define RUN(instruction, to, from, count)                                                     \
  do {                                                                                        \
    unsigned char *d = memory + (to), *s = memory + (from);                                   \
    uint64_t c = (count);                                                                     \
    __asm__ volatile(instruction "; cld" : "+D"(d), "+S"(s), "+c"(c) : "a"(hash) : "memory"); \
    hash = hash * 31 + (uint64_t)(d - memory) * 7 + (uint64_t)(s - memory) + c;               \
    for (size_t i = 0; i < sizeof memory; i += 3) hash = hash * 33 + memory[i];               \
  } while (0)

int main(void) {
  for (size_t i = 0; i < sizeof memory; i++) memory[i] = (unsigned char)(i * 7 + (i >> 8));
  for (unsigned count = 0; count < 1500; count += 1 + count / 3) {
    RUN("rep movsb", 20001, 10002, count);
    RUN("rep movsw", 22001, 11002, count);
    RUN("rep movsl", 24001, 12002, count);
    RUN("rep movsb", 13003, 13000, count);
    RUN("rep movsb", 14000, 14003, count);
    RUN("std; rep movsb", 30000, 15000, count);
    RUN("rep stosb", 8001, 0, count);
    RUN("rep stosw", 9003, 0, count);
    RUN("rep stosl", 16005, 0, count);
  }
  printf("%llx\n", (unsigned long long)hash);
  return 0;
}
