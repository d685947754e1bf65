"""Writes a random x86-64 program that prints all its registers, flags and memory as it ends.

It leans on what a translator can get wrong: flags that live across jumps, calls and returns, data below the stack
pointer, operands relative to %rip, every kind of transfer, and faults whose handler reads the registers.
"""

import random

# %r15 counts down the rounds of loops, and %rsp is the stack's.
REGISTERS = [
    ("rax", "eax", "ax", "al"),
    ("rcx", "ecx", "cx", "cl"),
    ("rdx", "edx", "dx", "dl"),
    ("rbx", "ebx", "bx", "bl"),
    ("rbp", "ebp", "bp", "bpl"),
    ("rsi", "esi", "si", "sil"),
    ("rdi", "edi", "di", "dil"),
    *((f"r{n}", f"r{n}d", f"r{n}w", f"r{n}b") for n in range(8, 15)),
]
SIZES = ["qword", "dword", "word", "byte"]
CONDITIONS = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"]
FUNCTIONS = 24
# Single-stepping counts these by other rules.
REPEATED = "# repeated"

FRAME = """\
        .intel_syntax noprefix
        .data
        .balign 4096
forbidden: .zero 4096
memory: .quad {memory}
dump:   .zero 16 * 8 + 4 * 32
dump_end:
action: .quad on_fault, 0x0c000004, end_signal, 0
handler_stack: .quad 1f, 0, 65536
1:      .zero 65536
        .zero 65536
stack_top:

        .text
        .globl _start
        .type _start, @function
_start: lea rsp, [rip + stack_top]
        lea rdi, [rip + forbidden]
        mov esi, 4096
        xor edx, edx
        mov eax, 10
        syscall
        lea rdi, [rip + handler_stack]
        xor esi, esi
        mov eax, 131
        syscall
        mov edi, 11
        lea rsi, [rip + action]
        mov r10d, 8
        mov eax, 13
        syscall
        xor r11d, r11d  # It holds the flags, with that for single-stepping.
        mov r15d, 40
1:      push r15
        mov r15d, 20
        call f0
        call f1
        pop r15
        lea r15, [r15 - 1]
        test r15, r15
        jg 1b
        pushfq
        pop r15
        and r15d, 0xcd5
{save}
        mov edi, 1
        lea rsi, [rip + memory]
        mov edx, dump_end - memory
        mov eax, 1
        syscall
        xor edi, edi
        mov eax, 60
        syscall
        .size _start, . - _start

# Stirs the registers and the address of the fault into memory, and goes on where %r14 says.
        .type on_fault, @function
on_fault:
        mov rax, [rip + memory]
        .irp slot, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
        rol rax, 5
        add rax, [rdx + 40 + 8 * \\slot]
        .endr
        add rax, [rsi + 16]
        mov [rip + memory], rax
        mov rax, [rdx + 40 + 8 * 6]
        mov [rdx + 40 + 8 * 16], rax
        ret
end_signal:
        mov eax, 15
        syscall
        .size on_fault, . - on_fault
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = 0

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def register(self, size=0):
        return self.random.choice(REGISTERS)[size]

    def memory(self):
        return f"[rip + memory + {self.random.randrange(8, 200)}]"

    def operands(self):
        size = self.random.randrange(4)
        place, constant = f"{SIZES[size]} ptr {self.memory()}", self.random.randrange(-128, 128)
        first, second = self.register(size), self.register(size)
        return self.random.choice(
            [(first, second), (first, second), (first, constant), (first, place), (place, second), (place, constant)]
        )

    def plain(self):
        pick, register, memory = self.random.choice, self.register, self.memory
        first, second = self.operands()
        vector = self.random.randrange(4)
        return pick(
            [
                [f"{pick(['add', 'adc', 'sub', 'sbb', 'and', 'or', 'xor', 'cmp', 'mov', 'mov'])} {first}, {second}"],
                [f"{pick(['add', 'adc', 'sub', 'cmp'])} {first}, {second}"],
                [f"{pick(['inc', 'dec', 'neg', 'not'])} {first}"],
                [f"{pick(['shl', 'shr', 'sar', 'rol', 'rcl', 'rcr'])} {first}, {pick(['cl', 0, 1, 7, 32, 33])}"],
                [f"{pick(['imul', 'bt', 'bsf', 'popcnt', 'test', 'xadd'])} {register()}, {register()}"],
                [f"set{pick(CONDITIONS)} {register(3)}"],
                [f"cmov{pick(CONDITIONS)} {register()}, {memory()}"],
                [f"lea {register()}, {memory()}"],
                [pick(["cmc", "stc", "clc", "lahf", "sahf", "nop", "pause"])],
                [f"xchg {memory()}, {register()}"],
                [f"cmpxchg16b [rip + memory + {pick([16, 32])}]"],
                [f"mulx {register()}, {register()}, {memory()}"],
                [f"andn {register()}, {register()}, {memory()}"],
                [f"vpaddq ymm{vector}, ymm{3 - vector}, {memory()}", f"vmovq {register()}, xmm{vector}"],
                [f"vpshufd ymm{vector}, {memory()}, 27"],
                [f"mov [rsp - 8], {register()}", f"mov [rsp - 128], {register()}"],
            ]
        )

    def block(self, function, depth):
        lines = []
        for _ in range(self.random.randrange(1, 7)):
            lines += self.plain() if depth == 0 or self.random.random() < 0.6 else self.transfer(function, depth - 1)
        return lines

    def around_red_zone(self, lines):
        return [f"mov [rsp - 8], {self.register()}", *lines, f"mov {self.register()}, [rsp - 8]"]

    def call(self, function):
        callee, pointer = f"f{self.random.randrange(function + 1, FUNCTIONS + 1)}", self.register()
        return self.random.choice(
            [
                [f"call {callee}"],
                [f"lea {pointer}, [rip + {callee}]", f"call {pointer}"],
                [f"call [rip + {callee}_pointer]"],
                [f"push [rip + {callee}_pointer]", "call [rsp]", f"pop {pointer}"],
                [f"push {pointer}", "call pops_argument"],
                [f"lea rax, [rip + {callee}]", "call retpoline"],
            ]
        )

    def fault(self):
        after, address = self.label(), self.register()
        faulting = self.random.choice(
            [
                [f"add {self.register()}, [rip + forbidden + 8]"],
                ["call [rip + forbidden]"],
                ["lea rcx, [rip + forbidden]", "jmp [rcx + 16]"],
                [f"lea {address}, [rip + forbidden]", f"mov byte ptr [{address}], 1"] if address != "r14" else ["hlt"],
            ]
        )
        # The flags that a handler sees are those of the program only if it could still read them.
        return [f"lea r14, [rip + {after}]", *faulting, f"{after}:", "cmp rax, rdx"]

    def transfer(self, function, depth):
        pick = self.random.choice
        here, there, table = self.label(), self.label(), self.label()
        kind = self.random.randrange(9)
        if kind in (0, 1):
            jump = pick([f"j{pick(CONDITIONS)}"] * 5 + ["jmp"])
            return [f"{jump} {there}", *self.block(function, depth), f"{there}:"]
        if kind == 2:
            again = [f"j{pick(CONDITIONS)} {there}", "xchg rcx, r15", f"jrcxz {table}", "lea rcx, [rcx - 1]"]
            back = ["xchg rcx, r15", f"j{pick(CONDITIONS)} {here}", f"jmp {there}", f"{table}:", "xchg rcx, r15"]
            return [f"{here}:", *self.block(function, depth), *again, *back, f"{there}:"]
        if kind == 3:
            return [f"mov ecx, {pick([1, 3])}", f"{here}:", "adc rax, rcx", f"{pick(['loop', 'loope'])} {here}"]
        if kind == 4:
            choose = ["movzx edx, al", "rorx edx, edx, 1", "rorx rdx, rdx, 31", "mov ecx, 1", "pext edx, edx, ecx"]
            jump = [f"lea rcx, [rip + {table}]", "jmp [rcx + rdx * 8]", f"{here}:"]
            data = [".data", f"{table}: .quad {here}, {there}", ".text"]
            return [*self.around_red_zone([*choose, *data, *jump]), *self.plain(), f"{there}:"]
        if kind == 5:
            return self.fault()
        if kind == 6:
            string = pick(["rep movsb", "rep stosd", "repe cmpsb", "repne scasb"])
            places = [f"lea rsi, {self.memory()}", f"lea rdi, {self.memory()}", f"mov ecx, {pick([0, 1, 9])}"]
            return [*places, f"{string} {REPEATED}"]
        return self.call(function) if function < FUNCTIONS else self.plain()

    def ending(self, function):
        if function == FUNCTIONS:
            return ["ret"]
        onward = f"f{self.random.randrange(function + 1, FUNCTIONS + 1)}"
        branch = f"j{self.random.choice(CONDITIONS)} {onward}"
        return self.random.choice(
            [["ret"], ["ret"], ["rep ret"], [f"jmp {onward}"], [branch, "ret"], [f"jmp [rip + {onward}_pointer]"], []]
        )

    def program(self):
        names = [register[0] for register in REGISTERS] + ["r15"]
        save = [f"mov [rip + dump + {8 * index}], {name}" for index, name in enumerate(names)]
        save += [f"vmovdqu [rip + dump + {128 + 32 * index}], ymm{index}" for index in range(4)]
        memory = ", ".join(str(self.random.getrandbits(63)) for _ in range(40))
        lines = FRAME.format(memory=memory, save="\n".join(save)).splitlines()
        bodies = {f"f{n}": [*self.block(n, 2), *self.block(n, 2), *self.ending(n)] for n in range(FUNCTIONS + 1)}
        bodies["pops_argument"] = ["adc rax, [rsp + 8]", "ret 8"]
        bodies["retpoline"] = ["call 1f", "ud2", "1:", "mov [rsp], rax", "ret"]
        for name, body in bodies.items():
            lines += [".data", f"{name}_pointer: .quad {name}", ".text", f".type {name}, @function", f"{name}:"]
            lines += [*body, f".size {name}, . - {name}"]
        return "\n".join([*lines, '.section .note.GNU-stack, "", @progbits', ""])


def random_program(seed):
    return Writer(seed).program()
