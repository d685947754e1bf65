// The engine's stand-in for the vDSO. The engine answers each function's `syscall`, and does not count it as one.

#include <asm/unistd.h>

        .text
        .irp name, clock_gettime, clock_getres, gettimeofday, time, getcpu
        .globl __vdso_\name
        .type __vdso_\name, @function
__vdso_\name:
        .cfi_startproc
        mov $number_of_\name, %eax
        syscall
        ret
        .cfi_endproc
        .size __vdso_\name, . - __vdso_\name
        .endr

        .set number_of_clock_gettime, __NR_clock_gettime
        .set number_of_clock_getres, __NR_clock_getres
        .set number_of_gettimeofday, __NR_gettimeofday
        .set number_of_time, __NR_time
        .set number_of_getcpu, __NR_getcpu

        .section .note.GNU-stack, "", @progbits
