// Changes code that has run, in each way that a compiler at run time does, and prints what the code then gives.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

enum { kPage = 4096, kAll = PROT_READ | PROT_WRITE | PROT_EXEC };

static unsigned char* fresh(void* place, int protection) {
  return mmap(place, (size_t)2 * kPage, protection, MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0), -1, 0);
}

static void write_constant(unsigned char* code, int value) {
  code[0] = 0xb8;  // mov $value, %eax; ret
  memcpy(code + 1, &value, sizeof value);
  code[5] = 0xc3;
}

static int call(void* code) { return ((int (*)(void))code)(); }

// The second is called directly by the first, and lies across two pages.
static KEEP long in_place(int rounds) {
  unsigned char* code = fresh(NULL, kAll);
  memcpy(code, (unsigned char[]){0xe8, 0xf9, 0x0f, 0, 0, 0xc3}, 6);
  long sum = 0;
  for (int round = 0; round < rounds; ++round) {
    write_constant(code + kPage - 2, round);
    sum += call(code);
  }
  return sum;
}

static void* in_a_thread(void* rounds) { return (void*)in_place(*(int*)rounds); }  // NOLINT(performance-no-int-to-ptr)

static KEEP long by_protection(void) {
  unsigned char* code = fresh(NULL, PROT_NONE);
  long sum = 0;
  for (int round = 0; round < 100; ++round) {
    round % 2 == 0 ? mprotect(code, kPage, PROT_WRITE) : fresh(code, PROT_WRITE) == code;
    write_constant(code, round);
    mprotect(code, kPage, PROT_EXEC);
    sum += call(code);
  }
  return sum;
}

static KEEP long mapped_twice(int sharing) {
  const int file = memfd_create("code", 0);
  if (ftruncate(file, kPage) != 0) abort();
  unsigned char* written = mmap(NULL, kPage, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  unsigned char* executed = mmap(NULL, kPage, PROT_READ | PROT_EXEC, sharing, file, 0);
  long sum = 0;
  for (int round = 0; round < 100; ++round) {
    write_constant(written, round);
    sum += call(executed);
  }
  return sum;
}

// incb 1(%rip) changes the very next instruction.
static KEEP long by_itself(void) {
  unsigned char* code = fresh(NULL, kAll);
  memcpy(code, (unsigned char[]){0xfe, 0x05, 1, 0, 0, 0}, 6);
  write_constant(code + 6, 0);
  long sum = 0;
  for (int round = 0; round < 100; ++round) sum += call(code);
  return sum;
}

static KEEP int patched(void) { return 1; }

static KEEP long own_text(void) {
  unsigned char* code = (unsigned char*)patched;
  const long before = patched();
  mprotect(code - ((size_t)code % kPage), (size_t)2 * kPage, kAll);
  write_constant(code, 20);
  mprotect(code - ((size_t)code % kPage), (size_t)2 * kPage, PROT_READ | PROT_EXEC);
  return before + patched();
}

int main(int argc, char** argv) {
  int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 100;
  pthread_t thread;
  void* theirs = NULL;
  pthread_create(&thread, NULL, in_a_thread, &rounds);
  printf("%ld ", in_place(rounds));
  pthread_join(thread, &theirs);
  printf("%ld %ld %ld ", (long)theirs, by_protection(), mapped_twice(MAP_SHARED));
  printf("%ld %ld %ld\n", mapped_twice(MAP_PRIVATE), by_itself(), own_text());
  return 0;
}
