// Does what some engine or processor cannot, in a child whose failure is ignored if asked.
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static KEEP void add_vectors(void) { __asm__ volatile("vpaddd %zmm0, %zmm1, %zmm2"); }

// Only the Xeon Phi had it.
static KEEP void add_four_times(void) { __asm__ volatile(".byte 0x62, 0xf2, 0x7f, 0x48, 0x9a, 0x00"); }

static KEEP void call_as_32_bits(void) { __asm__ volatile("mov $20, %%eax; int $0x80" : : : "eax"); }

int main(int argc, char** argv) {
  const char* mode = argc > 1 ? argv[1] : "";
  if (argc > 2 && fork() != 0) return wait(NULL) < 0;
#define MODE(name) (strcmp(mode, name) == 0)
  if (MODE("avx512")) add_vectors();
  if (MODE("absent")) add_four_times();
  if (MODE("trap")) __builtin_trap();
  if (MODE("int80")) call_as_32_bits();
  if (MODE("step")) __asm__ volatile("pushf; orl $0x100, (%rsp); popf; nop; nop");
  if (MODE("ptrace")) ptrace(PTRACE_TRACEME, 0, NULL, NULL);
  if (MODE("seccomp")) prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
  if (MODE("address")) munmap((void*)0x60000000, 4096);
  return 0;
}
