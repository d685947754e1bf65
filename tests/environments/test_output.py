"""Standard output that is full, closed, or read by nobody."""

import os

import pytest


@pytest.fixture
def regression(whyslow):
    """The arguments of a command that ends with status 1, after more output than a pipe holds."""
    for name, cost in (("base", 1), ("candidate", 2)):
        (whyslow.cwd / name).write_text("".join(f"main;function_{i} {cost}\n" for i in range(3000)))
    return ["diff", "base", "candidate", "--top", "0", "--fail-above", "1"]


@pytest.fixture
def unread_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("output", [[], ["-o", "/dev/stdout"]])
def test_a_reader_that_leaves_early_changes_no_verdict(whyslow, regression, unread_pipe, output):
    assert "error" not in whyslow(*regression, *output, stdout=unread_pipe, status=1).stderr


def test_a_comparison_that_nobody_reads_still_fails_and_cleans_up(whyslow, repo, tmp_path, unread_pipe):
    repo.slow_down()
    (tmp_path / "tmp").mkdir()
    streams = {"stdout": unread_pipe, "stderr": unread_pipe}
    whyslow("compare", "--no-recheck", "--format", "html", env={"TMPDIR": str(tmp_path / "tmp")}, status=1, **streams)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_recorded_program_that_loses_its_reader_gives_no_profile(whyslow, unread_pipe):
    assert "stopped early" in whyslow("record", "-o", "out", "yes", stdout=unread_pipe, status=3).stderr
    assert not (whyslow.cwd / "out").exists()


def test_a_full_output_is_an_error(whyslow, regression):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in whyslow(*regression, stdout=full, status=2).stderr


def test_nothing_else_takes_the_place_of_a_closed_output(whyslow):
    done = whyslow("compare", "--exec", "true", "true", preexec_fn=lambda: os.close(1), status=2)
    assert "cannot write to standard output: Bad file descriptor" in done.stderr


def test_a_pipe_that_does_not_block_gets_everything(whyslow, regression):
    done = whyslow(*regression, "--format", "json", preexec_fn=lambda: os.set_blocking(1, False), status=1)
    assert done.stdout == whyslow(*regression, "--format", "json", status=1).stdout
