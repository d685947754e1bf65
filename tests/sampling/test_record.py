"""`--measure samples`, in record, run and compare."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support.driver import PROGRAM, Whyslow, row, run
from support.firefox_profiler import opened_in_viewer
from support.samples import by_name, causes, share_ending, stacks
from support.suites import by_title

pytestmark = pytest.mark.usefixtures("may_sample")
SAMPLES = ["--measure", "samples", "--frequency", 2999]


@pytest.mark.parametrize(
    ("program", "step", "chosen", "ending"),
    [
        ("framed", "large", "fp", "main;large_frame;outer;steady"),
        ("framed", "allocate", None, "main;allocate;free;_int_free"),
        ("plain", "outer", "dwarf", "main;outer;steady"),
    ],
)
def test_auto_takes_the_stacks_that_are_whole(whyslow, programs, program, step, chosen, ending):
    assert "broken stacks" in whyslow("record", *SAMPLES, "-o", "p", "--", programs / program, step, 80).stderr
    report = whyslow.json("show", "p")
    assert report["event"] == "cpu-clock" and report["metadata"]["frequency"] == "2999"
    assert share_ending(stacks(whyslow, "p"), ending) > 0.9
    if chosen is None:
        # That depends on whether this libc keeps frame pointers, which a recording with them alone shows.
        whyslow("record", *SAMPLES, "--call-graph", "fp", "-o", "fp", "--", programs / program, step, 80)
        chosen = "fp" if share_ending(stacks(whyslow, "fp"), ending) > 0.9 else "dwarf"
    assert report["metadata"]["call_graph"] == chosen
    assert by_name(whyslow.json("show", "p", "--by", "label:process")).keys() == {program}


def test_the_program_runs_once_with_its_own_streams_and_status(whyslow, tmp_path, programs):
    script = f"cat; echo ran >> log; echo note >&2; {programs}/plain outer 10"
    result = whyslow("record", *SAMPLES, "-o", "p", "--", "sh", "-c", script, input="hello")
    assert (result.stdout, (tmp_path / "log").read_text()) == ("hello", "ran\n")
    assert result.stderr.startswith("note\n") and "perf record" not in result.stderr
    failed = whyslow("record", *SAMPLES, "-o", "q", "--", "sh", "-c", script + "; exit 4", status=3)
    assert "status 4" in failed.stderr and not (tmp_path / "q").exists()


def test_samples_and_counts_share_one_profile(whyslow, programs):
    whyslow("record", "--measure", "instructions,samples", "-o", "p", "--", programs / "plain", "outer", 20)
    for event in ["instructions", "samples"]:
        assert whyslow.json("show", "p", "--event", event)["rows"][0]["name"] == "steady"


def test_what_stops_sampling_is_explained(whyslow, tmp_path):
    assert "no samples" in whyslow("record", "--measure", "samples", "-F", 1, "--", "true", status=3).stderr
    assert "linux-perf" in whyslow("record", *SAMPLES, "--", "/bin/true", env={"PATH": str(tmp_path)}, status=3).stderr
    assert "dwarf,BYTES" in whyslow("record", *SAMPLES, "--call-graph", "lbr", "--", "true", status=2).stderr
    assert "from 1 to" in whyslow("record", "--measure", "samples", "-F", 0, "--", "true", status=2).stderr


def test_a_normal_user_samples_and_is_told_what_was_unseen(programs):
    if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
        pytest.skip("this machine does not hide just the kernel")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copytree(PROGRAM.parent / "libexec", f"{folder}/libexec", symlinks=True)
        whyslow = Whyslow(cwd=folder, env={"HOME": folder}, program=shutil.copy(PROGRAM, folder))
        app = shutil.copy(programs / "plain", folder)
        nobody = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
        result = whyslow("record", *SAMPLES, "-o", "p", "--", app, "outer", 20, **nobody)
        assert "kernel was not sampled" in result.stderr and "perf_event_paranoid=1" in result.stderr
        assert share_ending(stacks(whyslow, "p"), "main;outer;steady") > 0.95
        assert not os.path.exists(f"{folder}/.debug")


def test_a_diff_finds_what_grew_and_shares_ignore_the_amount_of_work(whyslow, programs):
    for name, steady, varying in [("base", 40, 10), ("slower", 40, 80), ("longer", 200, 50)]:
        whyslow("record", *SAMPLES, "-o", name, "--", programs / "plain", "outer", steady, "varying", varying)
    diff = whyslow.json("diff", "base", "slower")
    assert causes(diff)[0] == "varying"
    assert 0 < row(diff, "varying")["error"] < row(diff, "varying")["delta"] / 3
    assert sum(r["delta"] for r in diff["rows"]) == diff["delta"]
    assert causes(whyslow.json("diff", "base", "longer"))[0] == "mix"
    shares = whyslow.json("diff", "base", "longer", "--normalize")
    assert shares["delta"] == 0 == sum(r["delta"] for r in shares["rows"])
    assert causes(shares) == []


def test_compare_judges_and_explains_by_samples(whyslow, tmp_path, programs):
    commands = [f"{programs}/framed outer 8 varying {size}" for size in (2, 16)]
    report = whyslow.json("compare", "--exec", *commands, *SAMPLES, "--call-graph", "fp", "--out", "out", status=1)
    (result,) = report["results"]
    assert (result["event"], result["verdict"], causes(result["diff"])[0]) == ("samples", "regressed", "varying")
    assert whyslow.json("report", "out", status=1)["results"] == report["results"]
    assert "varying" in whyslow("report", "out", "--format", "markdown", status=1).stdout
    with opened_in_viewer(tmp_path / "out" / result["firefox_profile"]) as viewer:
        assert len(viewer.threads()) == 2
    exported = whyslow.json("show", f"out/{result['firefox_profile']}", "--event", "samples")
    assert exported["total"] == result["base"] + result["candidate"]


def test_a_change_in_time_is_explained_without_being_asked(whyslow, programs):
    commands = [f"{programs}/framed outer 8 varying {size}" for size in (2, 24)]
    report = whyslow.json("compare", "--exec", *commands, "--measure", "time", "--out", "out", status=1)
    assert [causes(r["diff"])[0] for r in report["results"] if r["diff"]] == ["varying"]
    assert "% from varying" in whyslow("report", "out", status=1).stdout


def test_both_roles_are_sampled_into_one_firefox_profile(whyslow, repo, programs):
    (repo.path / "whyslow.toml").write_text(f"""
        [[benchmark]]
        name = "pair"
        measure = ["samples"]
        frequency = 2999
        call_graph = "dwarf,8192"
        server = {{ run = "{programs}/plain outer 20; echo up; exec sleep 600", ready = "log:up" }}
        client = {{ run = "{programs}/plain varying 20" }}
    """)
    results = by_title(whyslow.json("run", "--out", "out"), "samples")
    for role, function in [("server", "steady"), ("client", "varying")]:
        profile = whyslow.json("show", f"out/{results[f'pair/{role}']['candidate_profile']}", "--event", "samples")
        assert (profile["rows"][0]["name"], profile["total"]) == (function, results[f"pair/{role}"]["candidate"])
    both = by_name(whyslow.json("show", f"out/{results['pair/client']['firefox_profile']}"))
    assert {"steady", "varying"} <= both.keys()


FAULTS = ["--measure", "samples", "--perf-event", "page-faults", "--call-graph", "fp"]


def test_each_page_fault_is_recorded(whyslow, programs):
    assert "page-faults" in whyslow("record", *FAULTS, "-o", "p", "--", programs / "framed", "touch", 2).stderr
    report = whyslow.json("show", "p")
    assert (report["event"], row(report, "touch")["self"]) == ("page-faults", 2000)


def test_a_tracepoint_is_recorded_each_time(whyslow):
    if "syscalls:sys_enter_clock_nanosleep" not in run("perf", "list", "tracepoint"):
        pytest.skip("this user has no tracepoints")
    sleeps = ["--measure", "samples", "--perf-event", "syscalls:sys_enter_clock_nanosleep", "-o", "p", "--"]
    whyslow("record", *sleeps, "sh", "-c", "sleep 0.01; sleep 0.01; sleep 0.01")
    assert whyslow.json("show", "p")["total"] == 3
    assert "0 syscalls:" in whyslow("record", *sleeps, "true").stderr


def test_compare_judges_by_the_chosen_event(whyslow, programs):
    commands = [f"{programs}/framed outer {spins} touch {pages}" for spins, pages in ((9, 2), (1, 3), (1, 2))]
    (result,) = whyslow.json("compare", "--exec", commands[0], commands[1], *FAULTS, status=1)["results"]
    touch = row(result["diff"], "touch")
    assert (result["event"], 2 * touch["candidate"]) == ("page-faults", 3 * touch["base"])
    (result,) = whyslow.json("compare", "--exec", commands[0], commands[2], *FAULTS)["results"]
    assert result["verdict"] == "unchanged"


def test_a_command_is_repeated_for_the_sample_time(whyslow, repo):
    (repo.path / "whyslow.toml").write_text('[[benchmark]]\nname = "nap"\nrun = "sleep 0.5"\nsample_time = "1.4s"\n')
    (result,) = whyslow.json("run", *FAULTS, "--out", "out")["results"]
    assert whyslow.json("show", f"out/{result['candidate_profile']}")["metadata"]["runs"] in ("2", "3")


def test_an_event_that_perf_lacks_is_explained(whyslow):
    for event, status in (("no-such-event", 3), ("cycles,faults", 2)):
        failed = whyslow("record", "--measure", "samples", "--perf-event", event, "--", "true", status=status)
        assert event in failed.stderr and "perf list" in failed.stderr


def test_cycles_are_never_the_clock_under_another_name(whyslow, tmp_path, programs):
    run("perf", "stat", "-e", "cycles:u", "-o", tmp_path / "stat", "true")
    status = 3 if "not supported" in (tmp_path / "stat").read_text() else 0
    command = [programs / "plain", "outer", 20]
    assert "cycles" in whyslow("record", *SAMPLES, "--perf-event", "cycles", "--", *command, status=status).stderr


def test_too_few_pairs_of_an_event_are_saved_as_inconclusive(whyslow):
    whyslow("compare", "--exec", "true", "true", *FAULTS, "--time-budget", "1ms", "--out", "out", status=3)
    (result,) = whyslow.json("report", "out", status=3)["results"]
    assert (result["verdict"], causes(result["diff"])) == ("inconclusive", [])
