// Spends CPU time in known places. Each argument is one step, and sizes are in millions of rounds.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long mix(unsigned long value, long rounds) {
  for (long i = 0; i < rounds; ++i) value = (value * 6364136223846793005UL + 1) ^ (value >> 7);  // The hot line.
  return value;
}

// These need no stack, so they keep no frame pointer whatever the flags.
OWN_FRAME void steady(long rounds) { sink = mix(sink + 1, rounds); }
OWN_FRAME void varying(long rounds) {
  unsigned long value = sink;
  for (long i = 0; i < rounds; ++i) value = (value * 2862933555777941757UL + 3) ^ (value >> 9);
  sink = value;
}

OWN_FRAME void outer(long rounds) {
  steady(rounds);
  ++sink;
}

OWN_FRAME void allocate(long rounds) {
  for (long i = 0; i < rounds / 30; ++i) {
    void* volatile block = malloc(2000 + i % 900);
    free(block);
  }
}

OWN_FRAME void large_frame(long rounds) {
  volatile char room[40000];
  room[0] = 1;
  outer(rounds);
  sink += room[0];
}

// One page fault for each thousand rounds.
OWN_FRAME void touch(long rounds) {
  const long page = sysconf(_SC_PAGESIZE);
  const long size = rounds / 1000 * page;
  volatile char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)memory, size, MADV_NOHUGEPAGE);
  for (long at = 0; at < size; at += page) memory[at] = 1;
}

static long rounds_elsewhere;

OWN_FRAME void on_signal(int number) {
  outer(rounds_elsewhere);
  sink += number;
}

OWN_FRAME void* in_thread(void* unused) {
  pthread_setname_np(pthread_self(), "a helper");
  outer(rounds_elsewhere);
  return unused;
}

OWN_FRAME void in_child(long rounds) {
  outer(rounds);
  _exit(0);
}

int main(int argc, char** argv) {
  for (int i = 1; i + 1 < argc; i += 2) {
    const char* step = argv[i];
    const long rounds = rounds_elsewhere = strtol(argv[i + 1], NULL, 10) * 1000000;
    pthread_t thread = 0;
    if (strcmp(step, "outer") == 0) outer(rounds);
    if (strcmp(step, "varying") == 0) varying(rounds);
    if (strcmp(step, "allocate") == 0) allocate(rounds);
    if (strcmp(step, "touch") == 0) touch(rounds);
    if (strcmp(step, "large") == 0) large_frame(rounds);
    if (strcmp(step, "signal") == 0 && signal(SIGUSR1, on_signal) != SIG_ERR) sink += raise(SIGUSR1);
    if (strcmp(step, "thread") == 0 && pthread_create(&thread, NULL, in_thread, NULL) == 0) pthread_join(thread, NULL);
    if (strcmp(step, "fork") == 0 && fork() == 0) in_child(rounds);
    wait(NULL);
  }
  return 0;
}
