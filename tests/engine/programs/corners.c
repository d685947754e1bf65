// Each mode prints what a rarely used corner of the kernel's interface gives.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

DEFINE_WORK(task_work);

enum { kTasks = 100 };
static jmp_buf scheduler;
static jmp_buf tasks[kTasks];
static sigjmp_buf timed_out;

static KEEP void task(int number) {
  for (;;) {
    if (_setjmp(tasks[number]) == 0) _longjmp(scheduler, 1);
    task_work(100);
  }
}

static KEEP void start_task(int number) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = malloc(65536), .ss_size = 65536};
  makecontext(&context, (void (*)(void))task, 1, number);
  if (_setjmp(scheduler) == 0) setcontext(&context);
}

static KEEP void resume_task(int number) {
  if (_setjmp(scheduler) == 0) _longjmp(tasks[number], 1);
}

static void coroutines(void) {
  for (int number = 0; number < kTasks; ++number) start_task(number);
  for (int turn = 0; turn < 3 * kTasks; ++turn) resume_task(turn % kTasks);
}

static void give_up(int signal) { siglongjmp(timed_out, signal); }

static void abandoned_calls(void) {
  const struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_RESTART};
  sigaction(SIGALRM, &action, NULL);
  int ends[2];
  if (pipe(ends) != 0) abort();
  for (volatile int round = 0; round < 3; ++round) {
    if (sigsetjmp(timed_out, 1) != 0) continue;
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 300000}}, NULL);
    syscall(SYS_readv, ends[0], &(struct iovec){ends, 1}, 1);
  }
}

static void* spawn_slowly(void* unused) {
  if (vfork() == 0) {  // NOLINT(clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
    usleep(400000);    // NOLINT(clang-analyzer-unix.Vfork)
    execl("/bin/echo", "echo", "outlived its parent", NULL);
  }
  return unused;
}

static void exit_during_vfork(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spawn_slowly, NULL);
  usleep(200000);
}

static void raise_again(int number, siginfo_t* info, void* context) {
  (void)context;
  syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, info);
}

static void crash_handler(void) {
  int status = 0;
  if (fork() == 0) {
    const struct sigaction action = {.sa_sigaction = raise_again, .sa_flags = SA_SIGINFO | (int)SA_RESETHAND};
    sigaction(SIGSEGV, &action, NULL);
    __asm__ volatile("movb $1, 8");
  }
  wait(&status);
  printf("%d\n", WTERMSIG(status));
}

static void bad_pointer_while_blocked(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  printf("%d\n", syscall(SYS_statx, 0, NULL, 0, 0, NULL) < 0 && errno == EFAULT);
}

static KEEP int patched(void) { return 1; }

static void patch_through_proc(void) {
  const int before = patched();
  const long written = pwrite(open("/proc/self/mem", O_RDWR), "\xb8\2\0\0\0\xc3", 6, (off_t)patched);
  printf("%d %ld %d\n", before, written, patched());
}

static void no_room_for_files(void) {
  pthread_attr_t attributes;
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0});
  printf("%d\n", pthread_getattr_np(pthread_self(), &attributes));
}

static void many_mappings(void) {
  int made = 0;
  for (int index = 0; index < 50000; ++index)
    made += mmap(NULL, 4096, index % 2 == 0 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
  printf("%d\n", made);
}

static void alignment_checks(void) {
  __asm__ volatile(
      "sub $128, %%rsp; pushf; orl $0x40000, (%%rsp); popf; xor %%eax, %%eax; cpuid;"
      "pushf; andl $~0x40000, (%%rsp); popf; add $128, %%rsp"
      :
      :
      : "rax", "rbx", "rcx", "rdx", "cc");
  puts("survived");
}

static void exec_with_pending_signal(const char* self) {
  sigset_t child;
  sigemptyset(&child);
  sigaddset(&child, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child, NULL);
  (void)raise(SIGCHLD);
  if (self != NULL) unlink(self);
  execl("/proc/self/exe", "again", "pending", NULL);
}

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
#define MODE(name) (strcmp(mode, name) == 0)
  if (MODE("coroutines")) coroutines();
  if (MODE("abandoned")) abandoned_calls();
  if (MODE("vfork")) exit_during_vfork();
  if (MODE("crash")) crash_handler();
  if (MODE("blocked")) bad_pointer_while_blocked();
  if (MODE("patch")) patch_through_proc();
  if (MODE("no-room")) no_room_for_files();
  if (MODE("mappings")) many_mappings();
  if (MODE("alignment")) alignment_checks();
  if (MODE("exec")) exec_with_pending_signal(NULL);
  if (MODE("unlink")) exec_with_pending_signal(argv[0]);
  sigset_t pending;
  if (MODE("pending") && sigpending(&pending) == 0) printf("%d\n", sigismember(&pending, SIGCHLD));
  return 0;
}
