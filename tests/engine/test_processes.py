"""Threads and child processes are counted once, and a lost one is never a smaller number."""

import pytest


def work(recording):
    return [recording.function(name)["self"] for name in ["before", "in_child", "after"]]


@pytest.mark.parametrize("mode", ["fork", "exec", "vfork", "spawn", "failed-exec", "hide", "term", "int", "background"])
def test_a_child_is_counted_once(build, record, mode):
    recording = record(build("processes.c"), mode)
    assert work(recording) == [2001, 1001, 201]
    assert recording.warnings == ""


def test_children_of_a_static_program(build, record):
    assert work(record(build("processes.c", "-static"), "spawn")) == [2001, 1001, 201]


def test_a_shell_wrapper_and_a_pipeline(build, record, tmp_path):
    script = tmp_path / "wrapper"
    script.write_text('#!/bin/sh\n"$1" fork | "$1" child\nexec "$1" exec\n')
    script.chmod(0o755)
    assert work(record(script, build("processes.c"))) == [2 * 2001, 3 * 1001, 2 * 201]


@pytest.mark.parametrize("mode", ["fork", "exec", "vfork", "spawn"])
def test_callgrind_counts_a_child_once(build, record, mode):
    assert work(record(build("processes.c"), mode, options=["--engine", "callgrind"])) == [2001, 1001, 201]


def test_threads_have_their_own_stacks(build, record):
    recording = record(build("processes.c"), "threads")
    assert recording.stacks("in_child", start="thread_main") == {"thread_main;in_child": 4 * 600_001}
    assert recording.stacks("after") == {"main;after": 201}
    assert recording.function("main")["inclusive"] < 600_001
    assert recording.report["metadata"]["threads"] == "5"


def test_an_idle_daemon_is_stopped_and_counted(build, record):
    recording = record(build("processes.c"), "daemon")
    assert work(recording) == [2001, 1001, 201]
    assert "idle background processes" in recording.warnings


@pytest.mark.parametrize("engine", ["whyslow", "callgrind"])
def test_a_killed_child_fails_the_run(build, refusal, engine):
    message = refusal(build("processes.c"), "kill", options=["--engine", engine])
    assert "ended before it could report its counts" in message
    assert "SIGTERM" in message


def test_a_child_that_is_stopped_before_it_starts(build, record):
    assert record(build("processes.c"), "stillborn").function("after")["self"] == 201


def test_a_system_call_that_is_not_known(build, record):
    program = build("processes.c")
    assert record(program, "unknown-call").costs("label:syscall", "--event", "syscalls")["syscall_1000"] == 1
    assert "(number 1000)" in record(program, "unknown-call", options=["--engine", "callgrind"]).warnings


def test_input_and_output_pass_through(record):
    assert record("tr", "a-z", "A-Z", input="quiet\n").output == "QUIET\n"


def test_a_background_process_that_sleeps_before_it_works_is_waited_for(build, record):
    recording = record("sh", "-c", f"(sleep 8; {build('handoff.c')} child) &")
    assert recording.costs("function")["wanted"] > 100_000 and not recording.warnings
