"""What cannot be measured is status 3 with a cause and a remedy, and no profile."""

import shutil

import pytest
from support.driver import PROGRAM, Whyslow, run


@pytest.mark.parametrize("engine", ["whyslow", "callgrind"])
@pytest.mark.parametrize("mode", ["parent", "child"])
def test_avx_512(build, refusal, engine, mode):
    message = refusal(build("undecodable.c"), mode, options=["--engine", engine])
    assert "AVX-512" in message
    assert "-march=x86-64-v3" in message
    assert engine == "callgrind" or "in add_vectors at " in message


def test_another_undecodable_instruction(build, refusal):
    message = refusal(build("undecodable.c"), "other")
    assert "an instruction that Valgrind cannot run, in read_key_rights" in message
    assert "0f 01 ee" in message


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["sh", "-c", "exit 7"], "exited with status 7"),
        (["sh", "-c", "kill -SEGV $$"], "SIGSEGV"),
        (["sh", "-c", "kill -KILL $$"], "SIGKILL"),
        (["sh", "-c", "no-such-program"], "pass_env"),
        (["no-such-program"], "not on the PATH"),
        (["./no-such-program"], "no such executable file"),
    ],
)
def test_a_command_that_fails(refusal, command, cause):
    assert cause in refusal(*command)


def test_a_program_that_valgrind_cannot_start(refusal, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    assert f"could not start {script}" in refusal(script)
    assert f"could not start {script}" in refusal("sh", "-c", f"{script}; true")


def test_a_time_out(refusal):
    assert "timed out" in refusal("sh", "-c", "while :; do :; done", options=["--timeout", "0.5"])


def test_a_fault_that_the_engine_was_not_ready_for(build, refusal):
    assert "SA_SIGINFO" in refusal(build("unwinding.cpp"), "fault-without-warning")


def test_a_rust_program_that_crashes(build, refusal):
    assert "was killed by SIGSEGV" in refusal(build("crash.rs"))


def test_no_valgrind(refusal):
    assert "apt install valgrind" in refusal("true", env={"WHYSLOW_VALGRIND": "/no/such/valgrind"})


def test_an_installation_can_be_moved(build, tmp_path):
    run("cmake", "--install", PROGRAM.parent, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "second place")
    assert (prefix / "include/whyslow.h").exists()
    installed = Whyslow(cwd=tmp_path, program=prefix / "bin/whyslow")

    installed("record", "-o", "own", "--", build("loop.S"))
    assert installed.json("show", "own")["total"] == 301_007

    shutil.rmtree(prefix / "libexec")
    fallback = installed("record", "-o", "fallback", "--measure", "instructions,allocations", "--", build("loop.S"))
    assert "Callgrind cannot count allocations" in fallback.stderr
    assert installed.json("show", "fallback")["metadata"]["engine"] == "callgrind"
    assert "engine is missing" in installed("record", "--engine", "whyslow", "--", "true", status=3).stderr


@pytest.mark.parametrize(
    ("script", "remedy"),
    [
        ("kill -SEGV $$", "It crashed"),
        ("echo no such table; exit 1", "See what it printed"),
        ("echo DATA_HOME is not set; exit 1", "It names DATA_HOME"),
        ("dd bs=256G count=1 if=/dev/null", "its address space"),
        ("echo lost > /dev/full; true", "Free some disk space"),
    ],
)
def test_a_remedy_goes_by_the_evidence(whyslow, script, remedy):
    command = f"sh -c '{script}'"
    done = whyslow("compare", "--exec", command, command, env={"DATA_HOME": "/data"}, status=3)
    assert remedy in done.stdout and ("pass_env" in done.stdout) == ("DATA_HOME" in script)
