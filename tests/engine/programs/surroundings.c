// Prints what a process can find out about itself, its threads, its children and its memory.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static atomic_long counter;
static __thread long own = 7;

static void* add_own(void* unused) {
  counter += own++;
  return unused;
}

static void* take_turns(void* parity) {
  for (long round = 0; round < 20; ++round) {
    while (counter % 2 != (long)parity) continue;
    ++counter;
  }
  return NULL;
}

static void threads(void) {
  pthread_t thread;
  for (int index = 0; index < 10000; ++index) {
    if (pthread_create(&thread, NULL, add_own, NULL) != 0) abort();
    if ((index % 100 == 0 ? pthread_detach(thread) : pthread_join(thread, NULL)) != 0) abort();
  }
  while (counter != 70000) continue;
  pthread_create(&thread, NULL, take_turns, (void*)1);
  take_turns(0);
  pthread_join(thread, NULL);
  printf("threads: %ld %ld\n", (long)counter, own);
}

static void await(const char* what) {
  int status = 0;
  wait(&status);
  printf("%s: %d\n", what, status);
}

static void children(void) {
  char* again[] = {"another name", "child", NULL};
  pid_t child = 0;
  printf("spawn errors: %d %d\n", posix_spawn(&child, "/no/such", NULL, NULL, again, environ),
         posix_spawn(&child, "/etc/passwd", NULL, NULL, again, environ));
  posix_spawn(&child, "/proc/self/exe", NULL, NULL, again, (char*[]){"LD_PRELOAD=", "-seed=1", "+A=B", NULL});
  await("spawned");
  if (fork() == 0) _exit(fexecve(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), again, (char*[]){NULL}));
  await("from a descriptor");
  static volatile int shared;
  if (vfork() ==
      0) {       // NOLINT(clang-analyzer-unix.Vfork,bugprone-unsafe-functions): that it shares memory is the point.
    shared = 5;  // NOLINT(clang-analyzer-unix.Vfork)
    _exit(1);
  }
  await(shared == 5 ? "vfork shares" : "vfork copies");
  uint64_t arguments[8] = {[4] = SIGCHLD};
  if (syscall(435, arguments, sizeof arguments) == 0) _exit(2);  // clone3
  await("clone3");
}

static void print_file(const char* path) {
  char text[4096];
  const long size = read(open(path, O_RDONLY), text, sizeof text);
  for (long at = 0; at < size; ++at) putchar(text[at] == '\0' ? '|' : text[at]);
  putchar('\n');
}

static int describe_child(char** argv) {
  printf("I am %s, with descriptor %d\n", argv[0], open("/dev/null", O_RDONLY));
  print_file("/proc/self/cmdline");
  print_file("/proc/self/environ");
  return 3;
}

static void own_files(const char* name) {
  char path[4096] = {0};
  struct stat by_link;
  struct stat by_name;
  const int same =
      stat("/proc/self/exe", &by_link) == 0 && stat(name, &by_name) == 0 && by_link.st_ino == by_name.st_ino;
  printf("%s %d %d\n", readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? path : "", same,
         strcmp((const char*)getauxval(AT_EXECFN), name));  // NOLINT(performance-no-int-to-ptr)
  print_file("/proc/self/comm");
  pthread_attr_t attributes;
  char* bottom = NULL;
  size_t size = 0;
  pthread_getattr_np(pthread_self(), &attributes);
  pthread_attr_getstack(&attributes, (void**)&bottom, &size);
  printf("the stack is known: %d\n", path > bottom && path < bottom + size);
  struct timespec now;
  printf("vDSO: %d %d\n", getauxval(AT_SYSINFO_EHDR) != 0,
         clock_gettime(CLOCK_REALTIME, &now) == 0 && labs(now.tv_sec - time(NULL)) < 100);
}

static void memory(void) {
  const size_t huge = (size_t)256 << 30;
  char* reserved = mmap(NULL, huge, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  printf("reserved: %d %d\n", mprotect(reserved + huge - 4096, 4096, PROT_WRITE), munmap(reserved, huge));
  char* low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
  low[0] = 9;
  const int is_low = (uintptr_t)low < INT32_MAX;
  const char* grown = mremap(low, 4096, (size_t)1 << 30, MREMAP_MAYMOVE);
  printf("low: %d, and grown: %d\n", is_low, grown[0]);
  printf("bad pointers: %ld %ld %ld\n", syscall(SYS_rt_sigaction, SIGINT, 8, 0, 8), syscall(SYS_execve, 8, 8, 8),
         syscall(SYS_readlink, 8, 8, 8));
  volatile long double step = 1;
  int bits = 0;
  for (; 1 + step != 1; step /= 2) ++bits;
  printf("long double: %d bits\n", bits);
}

int main(int argc, char** argv) {
  (void)setvbuf(stdout, NULL, _IONBF, 0);
  if (argc > 1) return describe_child(argv);
  own_files(argv[0]);
  threads();
  children();
  memory();
  return 0;
}
