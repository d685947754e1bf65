# Each function runs one string instruction over 64 KiB.
  .macro over name, count, instruction:vararg
  .type \name, @function
\name:
  lea from(%rip), %rsi
  lea to(%rip), %rdi
  mov $\count, %ecx
  \instruction
  ret
  .size \name, . - \name
  .endm

  .text
  over copy_bytes, 65536, rep movsb
  over fill_words, 16384, rep stosl
  over fill_quadwords, 8192, rep stosq
  over copy_nothing, 0, rep movsb
  over compare_bytes, 65536, repe cmpsb

  .globl _start
  .type _start, @function
_start:
  xor %eax, %eax
  call copy_bytes
  call fill_words
  call fill_quadwords
  call copy_nothing
  call compare_bytes
  mov $60, %eax
  xor %edi, %edi
  syscall
  .size _start, . - _start

  .lcomm from, 65536
  .lcomm to, 65536
  .section .note.GNU-stack, "", @progbits
