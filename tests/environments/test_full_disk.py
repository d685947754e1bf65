"""A full disk gives a clear error: never a number, a pass, or a part of a file."""

import pytest
from support.bot import QUICK

FULL = "No space left on device"
# It succeeds however little it could write.
CARELESS = "head -c 8M /dev/zero {} 2>/dev/null; true"


def configure(repo, text):
    repo.write({"whyslow.toml": text})
    repo.commit()


@pytest.mark.parametrize(
    ("variable", "key", "command", "measure"),
    [
        ("TMPDIR", "run", CARELESS.format(""), "instructions"),
        ("WHYSLOW_CACHE_DIR", "run", CARELESS.format("> data"), "time"),
        ("WHYSLOW_CACHE_DIR", "build", CARELESS.format("> data"), "instructions"),
    ],
)
def test_work_that_was_cut_short_is_neither_judged_nor_stored(confined, repo, variable, key, command, measure):
    keys = {"name": "writer", "run": "true", key: command}
    configure(repo, "[[benchmark]]\n" + "".join(f'{name} = "{value}"\n' for name, value in keys.items()))
    whyslow = confined.whyslow(**{variable: confined.disk})
    done = whyslow("compare", "HEAD", "--measure", measure, "--jobs", "1", status=3)
    assert f"the disk of {confined.disk}" in done.stdout + done.stderr
    assert FULL in whyslow("track", "--measure", measure, status=3).stderr
    assert whyslow("history", "--export", "-").stdout == ""


def test_a_checkout_that_does_not_fit(confined, repo):
    repo.write({"large": "x" * 500_000})
    whyslow = confined.whyslow(free_kib=200, WHYSLOW_CACHE_DIR=confined.disk)
    repo.commit()
    assert FULL in whyslow("run", "HEAD", status=3).stderr


def test_no_part_of_an_output_is_left(confined, repo):
    configure(repo, QUICK)
    whyslow = confined.whyslow(free_kib=4)
    for command in (["record", "-o", confined.disk / "out", "true"], ["run", "--out", confined.disk / "out"]):
        assert FULL in whyslow(*command, status=2).stderr
        assert confined.left_on_the_disk() == []
    assert "disk is full" in whyslow("track", "--db", confined.disk / "history.db", status=3).stderr


def test_doctor_finds_the_folder_for_temporary_files_unusable(confined):
    report = confined.whyslow(free_kib=0, TMPDIR=confined.disk).json("doctor", status=3)
    (problem,) = [check for check in report["checks"] if check["status"] == "problem"]
    assert problem["name"] == "temporary" and FULL in problem["finding"]


def test_a_missing_folder_for_temporary_files_is_named(whyslow):
    assert "Set TMPDIR" in whyslow("compare", "--exec", "true", "true", env={"TMPDIR": "/no/such"}, status=3).stderr
