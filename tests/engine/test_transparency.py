"""A counted program prints what it does natively."""

import shutil

import pytest
from support.driver import ROOT, run

PROGRAMS = ROOT / "tests/engine/programs"
LINKINGS = {
    "pie": ("gcc", []),
    "fixed": ("gcc", ["-no-pie"]),
    "static": ("gcc", ["-static"]),
    "static-pie": ("gcc", ["-static-pie"]),
    "musl": ("musl-gcc", []),
    "static-musl": ("musl-gcc", ["-static"]),
}


@pytest.fixture
def same_as_native(record, tmp_path):
    def compare(*command, options=()):
        native = run(*command, cwd=tmp_path)
        recording = record(*command, options=options)
        assert recording.output == native
        return recording

    return compare


@pytest.mark.parametrize("linking", LINKINGS)
@pytest.mark.parametrize("source", ["signals.c", "surroundings.c", "rewriting.c"])
def test_a_program_of_ours(build, same_as_native, source, linking):
    compiler, flags = LINKINGS[linking]
    assert same_as_native(build(source, *flags, compiler=compiler)).output


@pytest.mark.parametrize("options", [["--region", "main"], ["--measure", "allocations"], ["--real-random"]], ids=str)
def test_signals_with_other_options(build, same_as_native, options):
    same_as_native(build("signals.c"), options=options)


def test_so_much_new_code_that_the_cache_is_flushed(build, same_as_native):
    rounds = 1_100_000
    recording = same_as_native(build("rewriting.c"), rounds)
    # Each round of both threads is a call, a move and two returns. The others are short.
    assert recording.function("[generated code]")["self"] == 2 * 4 * rounds + 3 * 2 * 100 + 3 * 100


@pytest.mark.parametrize("mode", ["vfork", "crash", "blocked", "patch", "no-room", "mappings", "alignment", "exec"])
def test_a_corner(build, same_as_native, mode):
    assert same_as_native(build("corners.c"), mode).output


def test_a_program_that_removes_itself_can_start_itself(build, record, tmp_path):
    shutil.copy(build("corners.c"), tmp_path / "doomed")
    assert record("./doomed", "unlink").output == "1\n"


def test_a_thread_sanitizer_build(build, record):
    program = build("processes.c", "-fsanitize=thread")
    assert record(program, "threads").function("in_child")["calls"] == 4


def test_a_thread_gets_a_lock_that_another_takes_again_at_once(record):
    script = """if True:
        import os, threading, time
        sink = open(os.devnull, "w")
        def scribble():
            while True:
                print(".", file=sink, flush=True)
        threading.Thread(target=scribble, daemon=True).start()
        for _ in range(20):
            time.sleep(0.01)
            print("!", file=sink, flush=True)
        os._exit(0)"""
    assert record("/usr/bin/python3", "-c", script, options=["--timeout", "60"]).report["metadata"]["threads"] == "2"


def test_io_uring(build, same_as_native):
    same_as_native(build("ring.c"))


def test_go(same_as_native, tmp_path):
    run("go", "build", "-o", tmp_path / "program", PROGRAMS / "runtime.go", env={"GOCACHE": str(tmp_path / "cache")})
    assert "nil pointer" in same_as_native("./program").output


def test_node(same_as_native):
    assert "out of bounds" in same_as_native("node", PROGRAMS / "compiling.js").output


def test_a_jvm(same_as_native, tmp_path):
    run("javac", "-d", tmp_path, PROGRAMS / "Compiling.java")
    assert same_as_native("java", "Compiling").output == "5000 40 10\n"


def test_gcc(same_as_native):
    assert "main:" in same_as_native("gcc", "-O2", "-S", "-o", "-", PROGRAMS / "signals.c").output


def test_git(same_as_native, tmp_path):
    shutil.copytree(PROGRAMS, tmp_path / "files")
    script = "rm -rf .git; git init -q; git add files; git gc -q; git write-tree; git grep -c main"
    assert "files/signals.c" in same_as_native("sh", "-c", script).output


def test_sqlite(same_as_native):
    query = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 9999) select avg(i * 0.1) from n"
    assert same_as_native("sqlite3", ":memory:", query).output == "500.0\n"


def test_openssl(same_as_native, tmp_path):
    shutil.copy(PROGRAMS / "signals.c", tmp_path / "text")
    run("openssl", "genrsa", "-out", tmp_path / "key.pem", "2048")
    script = "openssl dgst -sha256 -sign key.pem -hex text; openssl enc -aes-128-ctr -K 01 -iv 02 -a -in text"
    assert len(same_as_native("sh", "-c", script).output) > 5000


# bench/transparency.py runs many more.
@pytest.mark.parametrize("module", ["mmap", "ctypes", "threadsignals", "fcntl"])
def test_cpythons_own_tests(record, module):
    assert "SUCCESS" in record("/usr/bin/python3", "-m", "test", f"test_{module}").output
