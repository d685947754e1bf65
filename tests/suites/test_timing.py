"""Wall time. These must pass on a loaded machine, so effects are huge, or only structure is checked."""

import math
import os
import statistics
import sys

import pytest
from support.suites import ONE_SAMPLE, benchmark, by_title, verdicts

TIME = ["--measure", "time"]


def timed(whyslow, base, candidate, *flags, status=0):
    report = whyslow.json("compare", "--exec", base, candidate, *flags, status=status)
    return {result["event"]: result for result in report["results"]}


def test_a_slowdown_comes_with_its_interval_and_the_time_spent_waiting(whyslow):
    results = timed(whyslow, "sleep 0.001", "sleep 0.100", "--measure", "instructions,time", status=1)
    time = results["time"]
    assert (time["verdict"], results["instructions"]["verdict"]) == ("regressed", "unchanged")
    assert 0.01 < time["interval"][0] <= time["change"] <= time["interval"][1] and time["limit"] == 0.01
    base, candidate = time["samples"]["base"], time["samples"]["candidate"]
    assert min(candidate) >= 100e6 and time["base"] == pytest.approx(statistics.median(base), abs=1)
    logs = [math.log(after / before) for before, after in zip(base, candidate, strict=True)]
    means = [(a + b) / 2 for i, a in enumerate(logs) for b in logs[i:]]
    assert time["change"] == pytest.approx(math.expm1(statistics.median(means)))
    assert results["waiting"]["candidate"] > 50e6


def test_a_speed_up_and_a_change_within_the_limit(whyslow):
    flags = [*TIME, "--limit", "cpu_time=900%", "--limit", "max_rss=900%"]
    assert timed(whyslow, "sleep 0.06", "true", *flags)["time"]["verdict"] == "improved"
    assert timed(whyslow, "true", "sleep 0.02", *flags, "--limit", "100000%")["time"]["verdict"] == "unchanged"


def test_one_pair_is_no_answer_and_no_pass(whyslow):
    time = timed(whyslow, "true", "sleep 0.05", *ONE_SAMPLE, status=3)["time"]
    assert (time["verdict"], time["interval"], time["detectable"]) == ("inconclusive", None, None)
    assert "too few samples" in whyslow("compare", "--exec", "true", "true", *ONE_SAMPLE, status=3).stdout


def test_a_few_pairs_are_enough_for_a_large_change(whyslow):
    time = timed(whyslow, "sleep 0.1", "sleep 0.5", *TIME, "--warmup", "1", "--time-budget", "2500ms", status=1)["time"]
    assert time["verdict"] == "regressed" and len(time["samples"]["base"]) <= 5


def test_an_interval_that_is_too_wide_says_what_it_could_have_seen(whyslow):
    results = timed(whyslow, "true", "true", *TIME, "--limit", "0.0001%", "--time-budget", "2s", status=None)
    time = results["time"]
    low, high = time["interval"]
    assert time["verdict"] == "inconclusive" or not low < 0 < high
    assert time["detectable"] == pytest.approx(
        max((1 + time["change"]) / (1 + low), (1 + high) / (1 + time["change"])) - 1
    )


def test_memory_is_the_program_s_own(whyslow):
    grab = f"{sys.executable} -S -c 'b\"x\" * (50 << 20)'"
    results = timed(whyslow, "true", grab, *ONE_SAMPLE, status=3)
    assert results["max_rss"]["base"] < 4 << 20 and 50 << 20 < results["max_rss"]["candidate"] < 80 << 20


def test_sides_alternate_at_random_and_nothing_else_runs_beside_them(whyslow, project, tmp_path):
    script = f"echo start $1 $(cat side) >> {tmp_path}/log\necho end >> {tmp_path}/log\n"
    config = benchmark('matrix = { n = [1, 2] }\nrun = "sh step.sh {n}"\nwarmup = 2\ntime_budget = "2s"', "b{n}")
    project(config, {"step.sh": script, "side": "a"}).write({"side": "b"})
    report = whyslow.json("compare", "HEAD", *TIME, "--limit", "0.0001%", "-j", "4", status=None)
    lines = (tmp_path / "log").read_text().splitlines()
    assert set(lines[1::2]) == {"end"}
    runs = [line.split()[1:] for line in lines[::2]]
    assert [name for name, _ in runs] == sorted(name for name, _ in runs)
    sides = "".join(side for _, side in runs)
    assert {sides[at : at + 2] for at in range(0, len(sides), 2)} == {"ab", "ba"}
    pairs = sum(len(result["samples"]["base"]) for result in by_title(report, "time").values())
    assert len(runs) == 2 * (pairs + 2 * 2)


def test_each_role_is_pinned_to_its_cpu(whyslow, project, tmp_path):
    cpus = sorted(os.sched_getaffinity(0))
    look = f"grep Cpus_allowed_list /proc/self/status > {tmp_path}"
    text = f'link = "stdio"\nserver = {{ run = "{look}/server", cpu = {cpus[0]} }}\n'
    project(benchmark(text + f'client = {{ run = "{look}/client; cat", cpu = {cpus[-1]} }}'))
    assert set(verdicts(whyslow.json("run", *ONE_SAMPLE), "time")) == {"b/server", "b/client"}
    assert [(tmp_path / role).read_text().split()[1] for role in ("server", "client")] == [str(cpus[0]), str(cpus[-1])]
    assert "cannot pin" in whyslow("run", *ONE_SAMPLE, "--cpu", "9999", status=3).stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [("sh -c 'echo broken; exit 5'", "broken"), ("sleep 600", "timed out"), ("./absent", "no such executable")],
)
def test_a_run_that_fails_is_never_a_fast_one(whyslow, command, message):
    assert message in whyslow("compare", "--exec", "true", command, *TIME, "--timeout", "2s", status=3).stdout


def test_timing_stops_what_is_left_behind(whyslow):
    done = whyslow("compare", "--exec", "true", "sleep 600 &", *ONE_SAMPLE, status=3)
    assert "background processes" in done.stderr and "1 pair" in done.stdout


def test_record_refuses_time(whyslow):
    assert "compare --exec" in whyslow("record", *TIME, "true", status=2).stderr


def test_doctor_reports_on_noise(whyslow):
    checks = {check["name"]: check for check in whyslow.json("doctor")["checks"]}
    assert {"frequency", "cores", "sharing", "load", "counters"} < checks.keys()
    assert "ms trial" in checks["timing"]["finding"]
