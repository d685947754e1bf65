// Single-steps a program, and writes to a file the address of each instruction that it completes.
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  FILE* trace = argc > 2 ? fopen(argv[1], "we") : NULL;
  if (trace == NULL) return 2;
  const pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    execv(argv[2], argv + 2);
    _exit(127);
  }
  int status = 0;
  long pending = 0;
  for (waitpid(child, &status, 0); WIFSTOPPED(status);) {
    struct user_regs_struct before;
    ptrace(PTRACE_GETREGS, child, NULL, &before);
    ptrace(PTRACE_SINGLESTEP, child, NULL, pending);
    waitpid(child, &status, 0);
    // A step that delivers a signal only enters the handler.
    const int delivered = pending != 0;
    pending = WIFSTOPPED(status) && WSTOPSIG(status) != SIGTRAP ? WSTOPSIG(status) : 0;
    if (!delivered && pending == 0) fprintf(trace, "%llx\n", before.rip);
  }
  return fclose(trace) != 0 || status != 0;
}
