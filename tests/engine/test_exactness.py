"""Counts against single-stepping and against callgrind, and results against the processor's own."""

import os
import subprocess
from collections import Counter

import pytest
from support.driver import run
from support.profilers import WITHOUT_REP, outside_the_loader
from support.random_program import REPEATED, random_program

SEEDS = range(int(os.environ.get("WHYSLOW_RANDOM_PROGRAMS", "6")))
# Each takes other paths through the translator.
LAYOUTS = {
    "near": ([], []),
    "far": (["-Wl,-Ttext-segment=0x200000000000"], []),
    "writable": (["-Wl,--omagic,--no-warn-rwx-segments"], []),
    "scoped": ([], ["--region", "_start"]),
}


def lines_by_stepping(stepper, program):
    trace = program.with_suffix(".trace")
    output = subprocess.run([stepper, trace, program], capture_output=True, check=True).stdout
    counts = Counter(trace.read_text().split())
    lines = Counter()
    for place, count in zip(run("addr2line", "-e", program, *counts).splitlines(), counts.values(), strict=True):
        lines[int(place.rsplit(":", 1)[1])] += count
    return output, lines


def lines_of(recording):
    return {int(row["line"]): row["self"] for row in recording.show("--by", "line")["rows"] if row["self"]}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program(build, record, tmp_path, seed, layout):
    flags, options = LAYOUTS[layout]
    text = random_program(f"{seed}{layout}")
    source, program = tmp_path / "random.s", tmp_path / "random"
    source.write_text(text)
    run("gcc", "-g", "-nostdlib", "-static", *flags, source, "-o", program)
    output, stepped = lines_by_stepping(build("stepper.c"), program)

    recording = record(program, options=options, encoding="latin-1")
    assert recording.output.encode("latin-1") == output.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    counted = lines_of(recording)
    repeated = {number for number, line in enumerate(text.splitlines(), 1) if line.endswith(REPEATED)}
    assert counted.keys() == stepped.keys()
    assert {n: counted[n] for n in counted.keys() - repeated} == {n: stepped[n] for n in stepped.keys() - repeated}


@pytest.fixture
def beside_callgrind(record):
    """Gives two recordings of a command, on processors that are alike."""

    def record_twice(*command):
        loops = ["--env", WITHOUT_REP]
        theirs = record(*command, options=[*loops, "--engine", "callgrind"])
        assert "cannot seed" in theirs.warnings
        return record(*command, options=[*loops, "--cpu", "x86-64-v3"]), theirs

    return record_twice


@pytest.mark.parametrize("command", [["sort", "words"], ["gzip", "-kf", "words"]], ids=lambda command: command[0])
def test_totals_agree_with_callgrind(beside_callgrind, tmp_path, command):
    (tmp_path / "words").write_text("".join(f"{number * 7919 % 10007}\n" for number in range(5000)))
    (tmp_path / "words.gz").touch()
    ours, theirs = (outside_the_loader(one.show("--by", "object")) for one in beside_callgrind(*command))
    assert ours == pytest.approx(theirs, rel=0.0001)


@pytest.mark.parametrize("command", [["branching.c"], ["flags.c"], ["corners.c", "coroutines"]], ids=str)
def test_lines_agree_with_callgrind(build, beside_callgrind, command):
    source, *arguments = command

    def own_lines(recording):
        rows = recording.show("--by", "line")["rows"]
        lines = Counter()
        for row in rows:
            lines[row["line"]] += row["self"] if (row["file"] or "").endswith(source) else 0
        return +lines

    ours, theirs = beside_callgrind(build(source, "-fno-plt"), *arguments)
    assert own_lines(ours) == own_lines(theirs) != {}


def test_functions_agree_with_callgrind(build, beside_callgrind):
    ours, theirs = beside_callgrind(build("unwinding.cpp"), "recursion")
    for name in ["is_even", "is_odd", "recurser"]:
        assert ours.function(name)["self"] == theirs.function(name)["self"]
        assert ours.function(name)["calls"] == theirs.function(name)["calls"]
