// The code that all translations share, and what else the engine cannot say in C++.
//
// Translated code is in one of two states. It is "clean" when every register is the program's. It is "spilled" when
// the program's %rax, %rcx and %rdx are in `cpu`, and %ax holds its status flags.

#include <asm/unistd.h>

#include "translator/layout.h"

        .intel_syntax noprefix
        .text

        .macro routine name
        .p2align 5
        .globl \name
        .type \name, @function
\name:
        .endm

        .macro label name
        .globl \name
\name:
        .endm

        .macro each_other_register action
        \action rbx, 3
        \action rbp, 5
        \action rsi, 6
        \action rdi, 7
        .irp number, 8, 9, 10, 11, 12, 13, 14, 15
        \action r\number, \number
        .endr
        .endm

        .macro save register, number
        mov [rip + cpu + 8 * \number], \register
        .endm

        .macro load register, number
        mov \register, [rip + cpu + 8 * \number]
        .endm

        .macro restore_flags_and_rax
        mov eax, [rip + cpu + CPU_STATUS_FLAGS]
        add al, 0x7f
        sahf
        load rax, 0
        .endm

// Calls the C++ function at %rax with the argument %rdx, on the engine's stack, and gives its result. The function
// sees and may change all of `cpu`; it need not return.
routine call_engine
        each_other_register save
        mov rbp, rsp
        pushfq
        pop rcx
        mov [rip + cpu + CPU_OTHER_FLAGS], rcx
        and rsp, -16
        mov rdi, rdx
        test ch, 4
        jnz 2f
        call rax
1:      mov rsp, rbp
        each_other_register load
        ret
2:      cld
        call rax
        std
        jmp 1b

// call_engine from the program's stack.
        .macro ask function
        save rsp, 4
        mov rsp, [rip + scratch + SCRATCH_ENGINE_STACK]
        mov eax, offset \function
        call call_engine
        load rsp, 4
        .endm

// Clean, but on the engine's stack. Has the engine do the exit that `scratch` names.
routine visit_engine
        save rax, 0
        save rcx, 1
        save rdx, 2
        lahf
        seto al
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov edx, [rip + scratch + SCRATCH_EXIT]
        mov eax, offset on_exit_taken
        call call_engine
        restore_flags_and_rax
        load rcx, 1
        load rdx, 2
        ret

// Stands in for the call entry of a block that has none yet.
routine leave_cache_from_call
        mov [rsp], rcx
        load rcx, 1
// Clean. For exits that never come back.
label leave_cache
        save rsp, 4
        mov rsp, [rip + scratch + SCRATCH_ENGINE_STACK]
        jmp visit_engine

routine enter_cache
        mov [rip + scratch + SCRATCH_TRANSLATION], rdi
        push [rip + cpu + CPU_OTHER_FLAGS]
        popfq
        each_other_register load
        restore_flags_and_rax
        load rcx, 1
        load rdx, 2
        load rsp, 4
        jmp [rip + scratch + SCRATCH_TRANSLATION]

// Moves the clock's advance into the node at %rcx. %rax is the clock.
        .macro settle
        sub rax, [rip + running + RUNNING_SETTLED]
        add [rip + running + RUNNING_SETTLED], rax
        and rax, [rip + running + RUNNING_COUNTED_BITS]
        add [rcx + NODE_INSTRUCTIONS], rax
        .endm

// For a call to return to %rcx. The translation goes on after the routine's return address and a call of that length.
// Leaves the caller's node in %rcx, settled.
        .macro push_frame call_length, full
        mov rax, [rip + running + RUNNING_TOP]
        add rax, FRAME_SIZE
        mov [rip + running + RUNNING_TOP], rax
        mov [rax + FRAME_RETURN_ADDRESS], rcx
        mov ecx, [rsp]
        add ecx, \call_length
        mov [rax + FRAME_TRANSLATION], rcx
        lea rcx, [rsp + 8]
        mov [rax + FRAME_SP], rcx
        mov rcx, [rip + running + RUNNING_NODE]
        mov [rax + FRAME_CALLER], rcx
        cmp rax, [rip + running + RUNNING_LAST]
        je \full
        mov rax, [rip + running + RUNNING_CLOCK]
        settle
        .endm

// From the node at %rcx, through the exit %edx, to the target in `scratch`. See steps.h for the table.
        .macro indirect_step miss
        imul eax, [rip + scratch + SCRATCH_TARGET], TARGET_HASH
        shr eax, 16
        add eax, edx
        shl eax, 5
        add eax, ecx
        and eax, (INDIRECT_STEPS - 1) * 32
        cmp [indirect_steps + rax], ecx
        jne \miss
        cmp [indirect_steps + rax + 4], edx
        jne \miss
        mov rcx, [rip + scratch + SCRATCH_TARGET]
        cmp [indirect_steps + rax + 8], rcx
        jne \miss
        mov ecx, [indirect_steps + rax + 24]
        mov [rip + scratch + SCRATCH_TRANSLATION], rcx
        mov rcx, [indirect_steps + rax + 16]
        mov [rip + running + RUNNING_NODE], rcx
        mov eax, [indirect_steps + rax + 28]
        and eax, [rip + running + RUNNING_COUNTING]
        add [rcx + NODE_CALLS], rax
        .endm

// Both calls are called on the program's stack, in the word that its own call is about to overwrite. They return clean
// but for %rcx, the program's return address. The translation then makes a real call, so that the processor predicts
// the return, and the callee's call entry puts %rcx in the place of what that pushed.

// Spilled. %rcx is the return address, and %edx the edge's id times 16.
routine direct_call
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        push_frame 5, 2f
        lea eax, [rcx + rcx * 4]
        add eax, edx
        and eax, (DIRECT_STEPS - 1) * 16
        cmp [direct_steps + rax], ecx
        jne 2f
        cmp [direct_steps + rax + 4], edx
        jne 2f
        mov rcx, [direct_steps + rax + 8]
        mov [rip + running + RUNNING_NODE], rcx
        mov rax, [rip + running + RUNNING_COUNTING]
        add [rcx + NODE_CALLS], rax
1:      mov rcx, [rip + running + RUNNING_TOP]
        mov rcx, [rcx + FRAME_RETURN_ADDRESS]
        restore_flags_and_rax
        load rdx, 2
        ret
2:      ask on_new_direct_call
        jmp 1b

// Spilled. %rcx is the target, and %edx the exit. The return address is in `scratch`, and the call entry goes there.
routine indirect_call
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov [rip + scratch + SCRATCH_TARGET], rcx
        mov rcx, [rip + scratch + SCRATCH_RETURN_ADDRESS]
        push_frame 6, 2f
        indirect_step 2f
1:      mov rcx, [rip + scratch + SCRATCH_RETURN_ADDRESS]
        restore_flags_and_rax
        load rdx, 2
        ret
2:      ask on_new_indirect_call
        jmp 1b

// Both jumps are called on the engine's stack, since the program may have data below its own. They are spilled and stay
// so. %rcx is the target and %edx the exit; the target's translation goes into `scratch`.
routine indirect_jump
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov [rip + scratch + SCRATCH_TARGET], rcx
        mov rax, [rip + running + RUNNING_TOP]
        mov rcx, [rip + cpu + CPU_RSP]
        add rcx, 8
        cmp rcx, [rax + FRAME_SP]
        je 1f
2:      mov eax, offset on_new_jump
        call call_engine
        mov eax, [rip + cpu + CPU_STATUS_FLAGS]
        ret
label fixed_jump
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov [rip + scratch + SCRATCH_TARGET], rcx
1:      mov rcx, [rip + running + RUNNING_NODE]
        mov rax, [rip + running + RUNNING_CLOCK]
        test rax, rax
        jns 2b
        settle
        indirect_step 2b
        mov eax, [rip + cpu + CPU_STATUS_FLAGS]
        ret

// Jumped to, spilled but for %rdx. %rcx is the return address, and `scratch` names the exit.
routine plain_return
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov rax, [rip + running + RUNNING_TOP]
        cmp rcx, [rax + FRAME_RETURN_ADDRESS]
        jne popping_return_now
        lea rcx, [rsp + 8]
        cmp rcx, [rax + FRAME_SP]
        jne 2f
        mov rcx, [rax + FRAME_TRANSLATION]
        test ecx, ecx
        jz 2f
        cmp qword ptr [rip + running + RUNNING_CLOCK], 0
        jns 2f
        mov [rsp], rcx
        mov rcx, [rax + FRAME_CALLER]
        sub rax, FRAME_SIZE
        mov [rip + running + RUNNING_TOP], rax
        mov rax, [rip + running + RUNNING_NODE]
        mov [rip + running + RUNNING_NODE], rcx
        mov rcx, rax
        mov rax, [rip + running + RUNNING_CLOCK]
        settle
1:      restore_flags_and_rax
        load rcx, 1
        ret
2:      mov rcx, [rsp]
        jmp popping_return_now
// The same for any return. The engine leaves the stack pointer as the last `ret` needs it.
label popping_return
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
popping_return_now:
        mov [rip + scratch + SCRATCH_TARGET], rcx
        save rdx, 2
        mov edx, [rip + scratch + SCRATCH_EXIT]
        ask on_unusual_return
        load rdx, 2
        mov [rsp], rax
        jmp 1b

routine _start
        mov rdi, rsp
        and rsp, -16
        call start_engine

routine call_on_stack
        mov rsp, rdi
        mov rdi, rdx
        call rsi

        .macro load_call_arguments
        mov rax, rdi
        mov rdi, [rsi]
        mov rdx, [rsi + 16]
        mov r10, [rsi + 24]
        mov r8, [rsi + 32]
        mov r9, [rsi + 40]
        mov rsi, [rsi + 8]
        .endm

routine interruptible_call
        mov r11, rdx
        load_call_arguments
label interruptible_begin
        cmp byte ptr [r11], 0
        jne interruptible_restart
        syscall
label interruptible_end
        ret
label interruptible_restart
        mov rax, -512
        ret

routine clone_call
        push rbx
        mov rbx, rdx
        load_call_arguments
        syscall
        test rax, rax
        jz 1f
        pop rbx
        ret
1:      mov rdi, rbx
        call begin_task

routine unlock_wake_and_exit
        mov byte ptr [rdi], 0
        mov rdi, rsi
        mov rbx, rdx
        test rdi, rdi
        jz 1f
        mov dword ptr [rdi], 1
        mov esi, 129  // FUTEX_WAKE_PRIVATE
        mov edx, 1
        mov eax, __NR_futex
        syscall
1:      mov rdi, rbx
        mov eax, __NR_exit
        syscall

routine copy_checked
label checked_begin
        mov rcx, rdx
        rep movsb
        mov eax, 1
        ret
label copy_failed
        xor eax, eax
        ret
label length_begin
label string_length_checked
        xor eax, eax
1:      cmp rax, rsi
        je 2f
        cmp byte ptr [rdi + rax], 0
        je 2f
        inc rax
        jmp 1b
2:      ret
label checked_end
label length_failed
        mov rax, -1
        ret

routine return_from_signal
        mov eax, __NR_rt_sigreturn
        syscall

        .section .note.GNU-stack, "", @progbits
