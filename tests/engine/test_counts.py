"""Counts against known answers.

A function made by DEFINE_WORK runs 2 * rounds + 1 instructions. whyslow refuses to write a profile in which
any function's cost by stack differs from its cost by address, so every recording here checks that too.
"""

import shutil

import pytest
from support.driver import run


@pytest.mark.parametrize("engine", ["whyslow", "callgrind"])
def test_assembly_loop_of_known_length(build, record, engine):
    loop = record(build("loop.S"), options=["--engine", engine])
    assert loop.function("inner")["self"] == 1002
    assert loop.report["metadata"]["engine"] == engine
    # Callgrind never counts the block that exits.
    assert loop.total == 301_007 - (3 if engine == "callgrind" else 0)


@pytest.mark.parametrize("scope", [[], ["--region", "*_*s"]])
def test_a_block_move_counts_once_for_16_bytes(build, record, scope):
    costs = record(build("strings.S"), options=scope).costs("function")
    others, start_up = 4, 8
    assert costs["copy_bytes"] == costs["fill_words"] == others + start_up + 65536 // 16
    assert (costs["fill_quadwords"], costs["compare_bytes"]) == (others + 8192 + 1, others + 65536 + 1)
    assert costs.get("copy_nothing") == (None if scope else others + start_up)


def test_block_moves_do_what_they_do_natively(build, record):
    program = build("block_moves.c")
    assert record(program).output == run(program)


def test_jumps_between_functions_are_tail_calls(build, record):
    transfers = record(build("transfers.S"))
    assert transfers.costs("stack") == {
        "_start": 1 + 7 * 10 + 3,
        "_start;jumps": 20,
        "_start;jumps;jumped_to": 30,
        "_start;branches": 25,
        "_start;branches;branched_to": 10,
        "_start;dispatches": 20,
        "_start;dispatches;dispatched_to": 10,
        "_start;falls": 20,
        "_start;falls;fallen_into": 20,
        "_start;thunks": 40,
        "_start;thunks;returned_into": 10,
    }
    assert transfers.function("branched_to")["calls"] == 5
    assert transfers.function("fallen_into")["calls"] == 10


def test_flags_survive_between_blocks(build, record):
    program = build("flags.c")
    assert record(program).output == run(program)


UNWINDING = {
    "throw": ("catcher", {"main;catcher;inside": 63}),
    "longjmp": ("lander", {}),
    "hop": ("hopper", {"main;hopper;swapcontext;hopping_coroutine;inside": 126}),
    "fault": ("faulter", {}),
    "jit": ("generator", {"main;generator;[generated code];inside": 63}),
}


@pytest.mark.parametrize("mode", UNWINDING)
@pytest.mark.parametrize(
    ("compiler", "flags"), [("g++", []), ("clang++", []), ("g++", ["-static"])], ids=["gcc", "clang", "static"]
)
def test_the_stack_is_right_after(build, record, mode, compiler, flags):
    recording = record(build("unwinding.cpp", *flags, compiler=compiler), mode)
    function, inside = UNWINDING[mode]
    assert recording.stacks("after") == {f"main;{function};after": 3 * 201}
    assert recording.stacks("inside") == inside


@pytest.mark.parametrize(
    ("mode", "handler"), [("signal", "handler"), ("altstack", "handler"), ("escape", "escaping_handler")]
)
def test_a_signal_handler_is_a_child_of_what_it_interrupts(build, record, mode, handler):
    recording = record(build("unwinding.cpp"), mode)
    [(stack, cost)] = recording.stacks("inside").items()
    assert stack.startswith("main;signalled;raise;")
    assert stack.endswith(f";{handler};inside")
    assert cost == 3 * 21
    assert recording.stacks("after") == {"main;signalled;after": 3 * 201}


def test_coroutines_keep_their_own_stacks(build, record):
    recording = record(build("unwinding.cpp"), "coroutines")
    assert recording.stacks("inside") == {
        "main;scheduler;swapcontext;first_coroutine;inside": 3 * 4 * 21,
        "main;scheduler;swapcontext;second_coroutine;inside": 3 * 4 * 41,
    }
    assert recording.stacks("after") == {"main;scheduler;after": 3 * 201}


@pytest.mark.parametrize("mode", ["fault", "fault-with-information", "fault-without-warning"])
def test_a_fault_neither_loses_nor_repeats_instructions(build, record, mode):
    assert record(build("unwinding.cpp"), mode).function("touch")["self"] == 3 * 6


def test_what_follows_a_fault_that_is_not_resumed_is_not_counted(build, record):
    recording = record(build("unwinding.cpp"), "survive")
    assert recording.function("touch")["self"] == 3 * 2
    assert recording.stacks("after") == {"main;survivor;after": 3 * 201}


def test_many_coroutines_that_yield_by_longjmp(build, record):
    recording = record(build("corners.c", "-U_FORTIFY_SOURCE"), "coroutines", options=["--region", "task"])
    [(stack, cost)] = recording.stacks("task_work").items()
    assert (stack.split(";")[-2], cost) == ("task", 300 * 201)


def test_a_call_that_a_handler_abandons_is_counted(build, record):
    assert record(build("corners.c"), "abandoned").costs("label:syscall", "--event", "syscalls")["readv"] == 3


def test_generated_code_is_counted(build, record):
    assert record(build("unwinding.cpp"), "jit").function("[generated code]")["self"] == 3 * 102


def test_recursion_is_folded_without_losing_inclusive_cost(build, record):
    recording = record(build("unwinding.cpp"), "recursion")
    even, odd, inside = map(recording.function, ["is_even", "is_odd", "inside"])
    assert (even["calls"], odd["calls"]) == (3 * 10_001, 3 * 10_000)
    assert even["inclusive"] == even["self"] + odd["self"] + inside["self"]
    # Only the outermost is_even runs outside is_odd.
    assert 0 < even["inclusive"] - odd["inclusive"] < 3 * 20
    assert recording.stacks("inside") == {"main;recurser;is_even;is_odd;inside": 3 * 10_000 * 21}


def test_a_large_tree_folds_recursion_harder(build, record):
    program = build("unwinding.cpp")
    exact, folded = record(program, "recursion"), record(program, "recursion", options=["--max-stacks", "4000"])
    assert "mutual recursion" in folded.warnings
    assert folded.costs("function") == exact.costs("function")
    assert folded.function("recurser")["inclusive"] == exact.function("recurser")["inclusive"]
    assert folded.stacks("is_even").keys() == {"main;recurser;is_even"}


@pytest.mark.parametrize("flags", [["-Wl,-z,lazy"], ["-Wl,-z,now", "-fcf-protection"], ["-fuse-ld=lld"]])
def test_a_stub_is_a_leaf_beside_its_target(build, record, flags):
    recording = record(build("processes.c", *flags), "threads")
    assert list(recording.stacks("pthread_join")) == ["main;start_threads;pthread_join"]
    assert list(recording.stacks("pthread_join@plt")) == ["main;start_threads;pthread_join@plt"]
    assert recording.function("pthread_join")["calls"] == recording.function("pthread_join@plt")["calls"] == 4


def test_a_stripped_program_has_the_same_count(build, record, tmp_path):
    shutil.copy(build("unwinding.cpp", "-static"), tmp_path / "program")
    named = record("./program", "throw")
    run("strip", tmp_path / "program")
    stripped = record("./program", "throw")
    assert stripped.total == named.total
    assert [r["name"][:10] for r in stripped.report["rows"] if r["self"] == 3 * 201 and r["calls"] == 3] == [
        "program+0x"
    ]


def test_libraries_that_take_turns_at_one_address(build, record):
    first, second = (build("plugin.c", "-shared", f"-DNAME={name}") for name in ["first", "second"])
    recording = record(build("loader.c"), first, "first", second, "second", first, "first")
    assert len(set(recording.output.split())) == 1
    assert recording.stacks("first") == {"main;first": 2 * 201}
    assert recording.stacks("second") == {"main;second": 201}


def test_a_library_loaded_from_memory_keeps_its_names(build, record):
    recording = record(build("loader.c"), "memfd", build("plugin.c", "-shared"), "plugin_work")
    assert recording.function("plugin_work")["self"] == 201


def test_a_full_tree_keeps_totals_self_costs_and_calls(build, record):
    whole = record(build("branching.c"))
    bounded = record(build("branching.c"), options=["--max-stacks", "1000"])
    assert whole.warnings == ""
    assert "more than 1,000 distinct call stacks" in bounded.warnings
    assert bounded.costs("function") == whole.costs("function")
    assert bounded.function("leaf")["calls"] == 1024 + 8
    assert "[truncated];level1;leaf" in bounded.stacks("leaf")


def test_system_calls_by_name_and_stack(build, record):
    assert record(build("loop.S")).costs("label:syscall", "--event", "syscalls") == {"exit": 1}
    recording = record(build("scoped.cpp"), "functions")
    [(stack, count)] = recording.stacks("getppid", "--event", "syscalls", "--where", "syscall=getppid").items()
    assert (stack.split(";")[-2], count) == ("app::parse_document", 6)
