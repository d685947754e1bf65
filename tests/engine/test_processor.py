"""The program sees the real processor, or one level of x86-64 that is the same everywhere."""

from pathlib import Path

import pytest
from support.driver import run

HAS_AVX_512 = " avx512vl" in Path("/proc/cpuinfo").read_text()
LEVELS = {"x86-64-v2": ["sse4.2"], "x86-64-v3": ["sse4.2", "avx", "avx2", "bmi2"]}


def test_all_real_features_are_seen_and_run(build, record):
    program = build("features.c")
    recording = record(program)
    assert recording.output == run(program)
    assert "avx2" in recording.report["metadata"]["cpu_features"].split()


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_hides_the_rest(build, record, level):
    program = build("features.c")
    recording = record(program, options=["--cpu", level])
    assert recording.output.split() == [*LEVELS[level], run(program).split()[-1]]
    assert recording.report["metadata"]["cpu"] == level


def test_the_c_library_chooses_by_the_level(record):
    def copies(level):
        return {name for name in record("ls", "/", options=["--cpu", level]).costs("function") if "_unaligned" in name}

    assert "__memcpy_avx_unaligned_erms" in copies("x86-64-v3")
    assert all("avx" not in name for name in copies("X86_64-V2"))


def test_the_highest_level_is_given_or_refused(build, record, refusal):
    """Which of the two is tested depends on the machine."""
    options = ["--cpu", "x86-64-v4"]
    if HAS_AVX_512:
        assert "avx512f" in record(build("features.c"), options=options).output.split()
    else:
        assert "lacks some features of x86-64-v4" in refusal(build("features.c"), options=options)


def test_a_level_that_does_not_exist(refusal):
    assert "x86-64-v2, x86-64-v3, x86-64-v4" in refusal("true", options=["--cpu", "haswell"], status=2)


def test_callgrind_has_no_levels(refusal):
    assert "cannot hide" in refusal("true", options=["--cpu", "x86-64-v3", "--engine", "callgrind"])


def test_a_benchmark_can_have_a_level_and_be_pinned(build, whyslow, tmp_path):
    (tmp_path / "whyslow.toml").write_text(
        f"""cpu = [0, "x86-64-v3"]
        [[benchmark]]
        name = "inherited"
        run = "sh -c '{build("features.c")} | grep -c . | grep -x 5'"
        [[benchmark]]
        name = "own"
        cpu = "x86-64-v2"
        run = "sh -c '{build("features.c")} | grep -c . | grep -x 2'"
        """
    )
    whyslow("compare", "--dirs", ".", ".", "--measure", "instructions")
