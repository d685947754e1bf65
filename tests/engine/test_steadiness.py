"""An unchanged program gives the same count, to the instruction."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.driver import run

CLUTTER = {f"EXTRA_{number}": "x" * number for number in range(100)}


def totals_of_ten_runs(record, *command):
    """Two at a time, so that they get different private folders, and half with a cluttered environment."""
    with ThreadPoolExecutor(2) as pool:
        return set(pool.map(lambda number: record(*command, env=CLUTTER if number % 2 else {}).total, range(10)))


def test_rsa_signing(record, tmp_path):
    run("openssl", "genrsa", "-out", tmp_path / "key.pem", "2048")
    command = ["openssl", "dgst", "-sha256", "-sign", "key.pem", "-out", "/dev/null", "key.pem"]
    [total] = totals_of_ten_runs(record, *command)
    assert record(*command, options=["--seed", "2"]).total != total


def test_a_static_rust_hash_map(build, record):
    program = build("hash_map.rs", "-C", "target-feature=+crt-static")
    [total] = totals_of_ten_runs(record, program)
    assert {record(program, options=["--seed", seed]).total for seed in "23"} != {total}


def test_addresses_repeat(record):
    maps = {record("cat", "/proc/self/maps").output for _ in range(3)}
    assert len(maps) == 1 and "[stack]" in maps.pop()


def test_a_call_that_a_signal_restarts_counts_once(record):
    assert len(totals_of_ten_runs(record, "sh", "-c", "for n in 1 2 3 4 5 6 7 8; do /bin/true; done")) == 1


def drawn(record, program, *options):
    return dict(line.split() for line in record(program, options=options).output.splitlines())


@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["dynamic", "static"])
def test_every_source_of_randomness_follows_the_seed(build, record, flags):
    program = build("entropy.c", *flags)
    first = drawn(record, program)
    assert {"parent.auxv", "parent.rdtsc", "forked.urandom", "executed.getrandom"} <= first.keys()
    assert len(set(first.values())) == len(first), "each process has a stream of its own"
    assert not set(drawn(record, program, "--seed", "2").values()) & set(first.values())


def test_the_cycle_counter_has_jitter(build, record):
    steps = [int(step) for step in record(build("jitter.c")).output.split()]
    assert min(steps) > 0 and len(set(steps)) > len(steps) / 2


def test_real_randomness(build, record):
    first, second = (drawn(record, build("entropy.c"), "--real-random") for _ in range(2))
    assert not set(first.values()) & set(second.values())


def test_the_environment_is_small_and_fixed(record, tmp_path):
    ours = {"SECRET": "hidden", "WANTED": "passed", "HOME": str(tmp_path)}
    output = record("env", options=["--env", "TZ=CET", "--pass-env", "WANTED"], env=ours).output
    seen = dict(line.split("=", 1) for line in output.splitlines())
    assert seen.keys() == {"HOME", "LC_ALL", "PATH", "PWD", "TMPDIR", "TZ", "WHYSLOW_PADDING", "WANTED"}
    assert (seen["LC_ALL"], seen["TZ"], seen["WANTED"]) == ("C", "CET", "passed")


def test_each_run_starts_with_empty_folders(record):
    script = 'find "$HOME" "$TMPDIR" -mindepth 1; touch "$HOME/left" "$TMPDIR/left"'
    assert [record("sh", "-c", script).output for _ in range(2)] == ["", ""]


def test_the_parents_pid_is_steady(record):
    assert len({record("sh", "-c", "kill -0 $PPID && echo $PPID").output for _ in range(2)}) == 1


def test_trees_whose_paths_differ_in_length(build, whyslow, tmp_path):
    trees = [tmp_path / "a", tmp_path / "a much longer name for the very same tree"]
    for tree in trees:
        tree.mkdir()
        shutil.copy(build("paths.c"), tree / "paths")
        (tree / "whyslow.toml").write_text('[[benchmark]]\nname = "paths"\nrun = "./paths ."\n')
    results = whyslow.json("compare", "--dirs", *trees)["results"]
    [instructions] = [result for result in results if result["event"] == "instructions"]
    assert instructions["base"] == instructions["candidate"] > 0


def test_nobody_else_can_work_out_what_a_recorded_program_drew(record, tmp_path):
    def drawn(user, *options):
        env = {"WHYSLOW_CACHE_DIR": str(tmp_path / user)}
        return record("od", "-N16", "-x", "/dev/urandom", options=options, env=env).output

    assert drawn("one") == drawn("one") != drawn("other")
    assert drawn("one", "--seed", "1") == drawn("other", "--seed", "1") != drawn("one")
