// Prints what each way of getting a signal looks like from inside.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t caught;
static sigjmp_buf escape;
static siginfo_t seen;
static uintptr_t seen_at;
static int pipe_ends[2];

static void handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  const struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO};
  if (sigaction(signal, &action, NULL) != 0) abort();
}

static int is_blocked(int signal) {
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, NULL, &mask);
  return sigismember(&mask, signal);
}

static void set_timer(long microseconds, long interval) {
  const struct itimerval timer = {{0, interval}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, NULL);
}

static void escape_from(int signal, siginfo_t* info, void* context) {
  seen = *info;
  seen_at = (uintptr_t)((ucontext_t*)context)->uc_mcontext.gregs[REG_RIP];
  siglongjmp(escape, signal);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a label and assembly cannot have them.
#define FAULT(name, code)                                                                      \
  do {                                                                                         \
    extern const char name[];                                                                  \
    if (sigsetjmp(escape, 1) == 0) __asm__ volatile(code : : : "rax", "rcx", "rdx", "memory"); \
    printf(#name ": signal %d, code %d, at %+d, address %s\n", seen.si_signo, seen.si_code,    \
           (int)(seen_at - (uintptr_t)name),                                                   \
           seen.si_addr == name ? "there"                                                      \
           : seen.si_addr       ? "other"                                                      \
                                : "none");                                                           \
  } while (0)
// NOLINTEND(bugprone-macro-parentheses)

static KEEP void faults(void) {
  for (int signal = SIGILL; signal <= SIGSEGV; ++signal) {
    if (signal != SIGKILL) handle(signal, escape_from, 0);
  }
  FAULT(division, "xor %%ecx, %%ecx\ndivision: div %%ecx");
  FAULT(trap, "nop\ntrap: ud2");
  FAULT(withdrawn, "withdrawn: .byte 0x27");
  FAULT(breakpoint, "nop\nbreakpoint: int3");
  FAULT(privileged, "privileged: hlt");
  FAULT(store, "mov $8, %%eax\nstore: movb $1, (%%rax)");
  char* data = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  data[0] = (char)0xc3;
  for (int round = 0; round < 3; ++round) {
    mprotect(data, 4096, round == 1 ? PROT_READ | PROT_EXEC : PROT_READ);
    const int signal = sigsetjmp(escape, 1);
    if (signal == 0) ((void (*)(void))data)();
    printf("data as code: signal %d, code %d, %d\n", signal, signal ? seen.si_code : 0, seen.si_addr == data);
  }
}

static KEEP long descend(long depth) {
  volatile char room[100];
  room[0] = (char)depth;
  return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static void on_overflow(int signal, siginfo_t* info, void* context) {
  stack_t now;
  sigaltstack(NULL, &now);
  printf("on the alternate stack: %d, and it cannot be changed: %d\n", now.ss_flags,
         sigaltstack(&now, NULL) != 0 && errno == EPERM);
  escape_from(signal, info, context);
}

static KEEP void* overflow(void* unused) {
  const stack_t stack = {.ss_sp = malloc(65536), .ss_size = 65536};
  sigaltstack(&stack, NULL);
  handle(SIGSEGV, on_overflow, SA_ONSTACK);
  for (int round = 0; round < 2; ++round) {
    if (sigsetjmp(escape, 1) == 0) descend(0);
  }
  return unused;
}

static void spoil_registers(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)info, (void)context;
  __asm__ volatile("pxor %%xmm0, %%xmm0; pxor %%xmm1, %%xmm1; fninit" : : : "xmm0", "xmm1");
  ++caught;
}

static KEEP long leaf(long value) { return value ^ (value >> 3); }

// No system call is made meanwhile, so each signal has to stop translated code.
static KEEP void interrupted_work(void) {
  handle(SIGALRM, spoil_registers, SA_RESTART);
  caught = 0;
  set_timer(200, 200);
  long wrong = 0;
  while (caught < 300) {
    double sum = 0;
    long double precise = 0;
    long (*volatile call)(long) = leaf;
    for (int step = 0; step < 1000; ++step) sum += 0.5, precise += call(step) - leaf(step) + 1;
    wrong += sum != 500 || precise != 1000;
  }
  set_timer(0, 0);
  printf("sums that a signal spoilt: %ld\n", wrong);
}

static void feed_pipe(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)info, (void)context;
  if (write(pipe_ends[1], "x", 1) != 1) abort();
}

static KEEP void waits(void) {
  char byte = 0;
  if (pipe(pipe_ends) != 0) abort();
  for (int flags = SA_RESTART; flags >= 0; flags -= SA_RESTART) {
    handle(SIGALRM, feed_pipe, flags);
    set_timer(300000, 0);
    errno = 0;
    const long got = read(pipe_ends[0], &byte, 1);
    printf("read: %ld, interrupted: %d\n", got, errno == EINTR);
  }
}

static void show_mask(int signal, siginfo_t* info, void* context) {
  printf("signal %d with %d: blocked are %d %d, and were %d\n", signal == SIGUSR1 ? 1 : 2,
         info->si_code == SI_QUEUE ? info->si_value.sival_int : 0, is_blocked(SIGUSR1), is_blocked(SIGUSR2),
         sigismember(&((ucontext_t*)context)->uc_sigmask, SIGUSR2));
}

static KEEP void masks(void) {
  sigset_t both;
  sigset_t none;
  sigemptyset(&none);
  sigemptyset(&both);
  sigaddset(&both, SIGUSR1);
  sigaddset(&both, SIGUSR2);
  sigaddset(&both, SIGRTMIN);
  handle(SIGUSR1, show_mask, 0);
  handle(SIGRTMIN, show_mask, 0);
  handle(SIGUSR2, show_mask, SA_NODEFER | (int)SA_RESETHAND);
  sigprocmask(SIG_BLOCK, &both, NULL);
  raise(SIGUSR1);
  sigsuspend(&none);
  raise(SIGUSR1);
  pselect(0, NULL, NULL, NULL, NULL, &none);
  for (int value = 1; value <= 3; ++value) sigqueue(getpid(), SIGRTMIN, (union sigval){value});
  sigprocmask(SIG_UNBLOCK, &both, NULL);
  raise(SIGUSR2);
  struct sigaction now;
  sigaction(SIGUSR2, NULL, &now);
  printf("reset: %d\n", now.sa_handler == SIG_DFL);
}

static KEEP void deaths(void) {
  const int signals[] = {SIGSEGV, SIGABRT, SIGTERM, SIGPIPE};
  for (int index = 0; index < 4; ++index) {
    int status = 0;
    (void)fflush(stdout);
    if (fork() == 0) {
      (void)signal(signals[index], SIG_DFL);
      if (signals[index] == SIGSEGV) __asm__ volatile("movb $1, 8");
      _exit(raise(signals[index]));
    }
    wait(&status);
    printf("killed by %d\n", WTERMSIG(status));
  }
}

int main(void) {
  faults();
  overflow(NULL);
  pthread_t thread;
  pthread_create(&thread, NULL, overflow, NULL);
  pthread_join(thread, NULL);
  interrupted_work();
  waits();
  masks();
  deaths();
  return 0;
}
