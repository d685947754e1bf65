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
        mov eax, offset on_exit_taken
        call call_engine
        restore_flags_and_rax
        load rcx, 1
        load rdx, 2
        ret

// Stands in for the call entry of a block that has none yet.
routine leave_cache_from_call
        lea rsp, [rsp + 8]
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

// Makes the node at %rdx the current one, in place of that at %rcx. See `Node::instructions`.
        .macro change_node
        mov rax, [rip + running + RUNNING_CLOCK]
        and rax, [rip + running + RUNNING_COUNTED_BITS]
        add [rcx + NODE_INSTRUCTIONS], rax
        sub [rdx + NODE_INSTRUCTIONS], rax
        mov [rip + running + RUNNING_NODE], rdx
        .endm

// The translation goes on after the routine's return address and a call of that length. Leaves the node in %rcx.
        .macro push_frame call_length, full
        mov rax, [rip + running + RUNNING_TOP]
        add rax, FRAME_SIZE
        mov [rip + running + RUNNING_TOP], rax
        lea rcx, [rsp + 8]
        mov [rax + FRAME_SLOT], rcx
        mov rcx, [rsp + 8]
        mov [rax + FRAME_RETURN_ADDRESS], rcx
        mov rcx, [rsp]
        add rcx, \call_length
        mov [rax + FRAME_TRANSLATION], rcx
        mov rcx, [rip + running + RUNNING_NODE]
        mov [rax + FRAME_CALLER], rcx
        cmp rax, [rip + running + RUNNING_LAST]
        je \full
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
        mov rdx, [rip + scratch + SCRATCH_TARGET]
        cmp [indirect_steps + rax + 8], rdx
        jne \miss
        mov rdx, [rip + running + RUNNING_COUNTING]
        add [indirect_steps + rax + 16], rdx
        mov edx, [indirect_steps + rax + 24]
        mov [rip + scratch + SCRATCH_TRANSLATION], rdx
        movsxd rdx, dword ptr [indirect_steps + rax + 28]
        add rdx, rcx
        change_node
        .endm

// A call site pushes the program's return address, and calls one of these on the program's stack. They return clean.
// The site then makes a real call, so that the processor predicts the return, and the callee's call entry drops the
// word that this pushed.

// Clean but for %rdx, which is spilled and holds the edge's key.
        .macro direct_call name, keeps_flags
routine \name
        save rax, 0
        save rcx, 1
        .if \keeps_flags
        lahf
        seto al
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        .endif
        push_frame 5, 3f
        add rdx, rcx
        mov eax, edx
        and eax, (DIRECT_STEPS - 1) * 16
        cmp [direct_steps + rax], rdx
        jne 2f
        mov rdx, [direct_steps + rax + 8]
        change_node
        mov rax, [rip + running + RUNNING_COUNTING]
        add [rdx + NODE_CALLS], rax
1:      .if \keeps_flags
        restore_flags_and_rax
        .else
        load rax, 0
        .endif
        load rcx, 1
        load rdx, 2
        ret
2:      sub rdx, rcx
3:      ask on_new_direct_call
        jmp 1b
        .endm

        direct_call direct_call, 0
        direct_call direct_call_keeping_flags, 1

// Spilled. %rcx is the target and %edx the exit; the target's call entry goes into `scratch`.
routine indirect_call
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov [rip + scratch + SCRATCH_TARGET], rcx
        mov [rip + scratch + SCRATCH_EXIT], rdx
        push_frame 6, 2f
        indirect_step 2f
1:      restore_flags_and_rax
        load rcx, 1
        load rdx, 2
        ret
2:      ask on_new_indirect_call
        jmp 1b

// Both jumps are called on the engine's stack, since the program may have data below its own. They are spilled and stay
// so. %rcx is the target and %edx the exit; the target's translation goes into `scratch`.
routine indirect_jump
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov [rip + scratch + SCRATCH_TARGET], rcx
        mov [rip + scratch + SCRATCH_EXIT], rdx
        mov rax, [rip + running + RUNNING_TOP]
        mov rcx, [rip + cpu + CPU_RSP]
        cmp rcx, [rax + FRAME_SLOT]
        je 1f
2:      mov eax, offset on_new_jump
        call call_engine
        mov eax, [rip + cpu + CPU_STATUS_FLAGS]
        ret
routine fixed_jump
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov [rip + scratch + SCRATCH_TARGET], rcx
        mov [rip + scratch + SCRATCH_EXIT], rdx
1:      cmp qword ptr [rip + running + RUNNING_CLOCK], 0
        jns 2b
        mov rcx, [rip + running + RUNNING_NODE]
        indirect_step 2b
        mov eax, [rip + cpu + CPU_STATUS_FLAGS]
        ret

// Jumped to, spilled but for %rdx. %rcx is the return address, and `scratch` names the exit.
routine plain_return
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
        mov rax, [rip + running + RUNNING_TOP]
        cmp rcx, [rax + FRAME_RETURN_ADDRESS]
        jne 2f
        cmp rsp, [rax + FRAME_SLOT]
        jne 2f
        mov rcx, [rax + FRAME_TRANSLATION]
        test ecx, ecx
        jz 2f
        mov [rsp], rcx
        mov rcx, [rax + FRAME_CALLER]
        sub rax, FRAME_SIZE
        mov [rip + running + RUNNING_TOP], rax
        mov rax, [rip + running + RUNNING_NODE]
        mov [rip + running + RUNNING_NODE], rcx
        mov rcx, [rip + running + RUNNING_CLOCK]
        and rcx, [rip + running + RUNNING_COUNTED_BITS]
        add [rax + NODE_INSTRUCTIONS], rcx
        mov rax, [rip + running + RUNNING_NODE]
        sub [rax + NODE_INSTRUCTIONS], rcx
1:      restore_flags_and_rax
        load rcx, 1
        ret
// The same for any return. The engine leaves the stack pointer as the last `ret` needs it.
label unusual_return
        mov [rip + cpu + CPU_STATUS_FLAGS], eax
2:      save rdx, 2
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
