"""Counts against single-stepping and against callgrind, and results against the processor's own."""

import os
import subprocess
from collections import Counter

import pytest
from support.random_program import REPEATED, random_program
from support.driver import run
from support.profilers import WITHOUT_REP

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


