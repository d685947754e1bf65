"""--probe."""

import pytest


def probing(*probes):
    return [word for probe in probes for word in ("--probe", probe)]


def values(recording, event, label):
    return recording.costs(f"label:{label}", "--event", event)


def test_calls_by_argument_and_stack(build, record):
    recording = record(build("probed.c"), options=probing("take size=arg1 mode=arg2 last=arg7"))
    assert values(recording, "take", "size") == {"24": 31, "-8": 1}
    assert values(recording, "take", "mode") == {"-1": 30, "5": 2}
    assert values(recording, "take", "last") == {"0": 15, "1": 15, "7": 2}
    by_stack = recording.stacks("take", "--event", "take", "--where", "size=24")
    assert by_stack == {"main;often;take": 30, "main;seldom;take": 1}
    assert recording.total == record(build("probed.c")).total
    without_types = record(build("probed.c", "-g0"), options=probing("take mode=arg2:i32"))
    assert values(without_types, "take", "mode") == {"-1": 30, "5": 2}


def test_several_probes_and_a_region(build, record):
    recording = record(build("probed.c"), options=[*probing("take", "spin"), "--region", "seldom"])
    assert (recording.totals["take"], recording.totals["spin"]) == (2, 0)


def test_a_loop_to_the_first_instruction_is_no_call(build, record):
    assert values(record(build("probed.c"), options=probing("spin n=arg1:u32")), "spin", "n") == {"50": 2}


def test_tail_calls_and_falling_through_are_calls(build, record):
    recording = record(build("transfers.S"), options=probing("fallen_into n=arg1", "branched_to", "dispatched_to"))
    assert values(recording, "fallen_into", "n") == {"7": 10}
    assert (recording.totals["branched_to"], recording.totals["dispatched_to"]) == (5, 10)
    assert recording.costs("stack") == record(build("transfers.S")).costs("stack")


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_a_function_that_is_chosen_at_load_time(build, record, flags):
    recording = record(build("probed.c", *flags), options=probing("strnlen most=arg2"))
    assert values(recording, "strnlen", "most")["779"] == 3


def test_a_library_that_is_loaded_later(build, record):
    command = [build("loader.c"), *[build("plugin.c", "-shared"), "plugin_work"] * 2]
    assert values(record(*command, options=probing("plugin_work n=arg1:i32")), "plugin_work", "n") == {"100": 2}


def test_child_processes(build, record):
    assert record(build("processes.c"), "exec", options=probing("in_child")).totals["in_child"] == 1


def test_inlined_copies_are_pointed_out(build, record):
    recording = record(build("probed.c"), options=probing("sometimes_inlined"))
    assert recording.totals["sometimes_inlined"] == 1
    assert "sometimes_inlined was also inlined, for instance into main" in recording.warnings


def test_millions_of_values_become_ranges(build, record):
    recording = record(build("probed.c"), 3_000_000, options=probing("take n=arg1"))
    found = values(recording, "take", "n")
    assert sum(found.values()) == recording.totals["take"] == 3_000_000
    assert (found["1023"], found["1024..2047"], found["1048576..2097151"]) == (1, 1024, 2**20)
    assert len(found) == 1024 + 12
    assert "grouped into ranges" in recording.warnings


def test_a_name_that_never_resolves(build, refusal):
    message = refusal(build("probed.c"), options=probing("seldon n=arg1"))
    assert "Did you mean seldom" in message
    assert "inlined" in message
    assert "stripped" in message


@pytest.mark.parametrize(
    ("probes", "problem"),
    [
        (["take n=arg0"], "arg1 to arg16"),
        (["take n=rdi"], "arg1 to arg16"),
        (["take n=arg1:f64"], "unknown type"),
        (["n=arg1"], "names no function"),
        (["take n=arg1 n=arg2"], "twice"),
        (["take a=arg1 b=arg2 c=arg3 d=arg4"], "more than 3 labels"),
        (["take a=arg1", "take b=arg2"], "probed twice"),
        (["instructions"], "built-in event"),
    ],
)
def test_a_bad_probe_is_bad_usage(refusal, probes, problem):
    assert problem in refusal("true", options=probing(*probes), status=2)
