"""What cannot be measured is status 3 with a cause and a remedy, and no profile."""

import shutil

import pytest
from support.driver import PROGRAM, Whyslow, run


@pytest.mark.parametrize("child", [[], ["child"]])
def test_avx_512_under_callgrind(build, refusal, child):
    message = refusal(build("undecodable.c"), "avx512", *child, options=["--engine", "callgrind"])
    assert "AVX-512" in message
    assert "-march=x86-64-v3" in message


@pytest.mark.parametrize(
    ("mode", "words"),
    [
        ("absent", ["SIGILL", "cannot run `v4fmaddps", "in add_four_times at ", "-march="]),
        ("trap", ["SIGILL", "a trap, `ud2` in main"]),
        ("int80", ["cannot translate: `int 0x80` in call_as_32_bits at ", "--measure time"]),
        ("step", ["trap flag", "--measure time"]),
        ("ptrace", ["the system call ptrace", "--measure time"]),
        ("seccomp", ["with seccomp", "sandbox off"]),
        ("address", ["the address 0x60000000", "-pie"]),
    ],
)
def test_what_cannot_be_run_is_named(build, refusal, mode, words):
    message = refusal(build("undecodable.c"), mode)
    assert all(word in message for word in words), message


@pytest.mark.parametrize("mode", ["int80", "ptrace", "seccomp"])
def test_a_child_that_cannot_be_counted_fails_the_run(build, refusal, mode):
    assert "--measure time" in refusal(build("undecodable.c"), mode, "child")


def test_a_child_that_crashes_as_it_does_natively_is_counted(build, record):
    assert record(build("undecodable.c"), "absent", "child").function("main")["calls"] == 1


def test_a_32_bit_program(refusal, tmp_path):
    (tmp_path / "old.s").write_text(".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n")
    run("gcc", "-m32", "-nostdlib", "-static", "old.s", "-o", "old", cwd=tmp_path)
    assert "./old is not an x86-64 program" in refusal("sh", "-c", "./old; true")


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


def test_a_script_without_its_interpreter(record, refusal, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/no/such/interpreter\n")
    script.chmod(0o755)
    assert f"could not start {script}" in refusal(script)
    assert record("sh", "-c", f"{script}; echo $?").output == "127\n"


def test_a_time_out(refusal):
    assert "timed out" in refusal("sh", "-c", "while :; do :; done", options=["--timeout", "0.5"])


def test_a_rust_program_that_crashes(build, refusal):
    assert "was killed by SIGSEGV" in refusal(build("crash.rs"))


def test_only_callgrind_needs_valgrind(record, refusal):
    absent = {"WHYSLOW_VALGRIND": "/no/such/valgrind"}
    assert record("true", env=absent).total > 0
    assert "apt install valgrind" in refusal("true", options=["--engine", "callgrind"], env=absent)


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
        ("echo lost > /dev/full; true", "Free some disk space"),
    ],
)
def test_a_remedy_goes_by_the_evidence(whyslow, script, remedy):
    command = f"sh -c '{script}'"
    done = whyslow("compare", "--exec", command, command, env={"DATA_HOME": "/data"}, status=3)
    assert remedy in done.stdout and ("pass_env" in done.stdout) == ("DATA_HOME" in script)
