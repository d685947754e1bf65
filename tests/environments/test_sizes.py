"""Programs that reach the system's limits. bench/scaling.py has the speed at large sizes."""

import resource

import pytest
from support.driver import row, run

PROGRAM = """\
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void work(void) {}

void descend(int levels) {
  volatile char frame[1000];
  frame[0] = 0;
  if (levels > 1) descend(levels - 1);
}

void* idle(void* unused) {
  pause();
  return unused;
}

int main(int argc, char** argv) {
  const int size = atoi(argv[2]);
  if (strcmp(argv[1], "recursion") == 0) descend(size);
  pthread_t thread;
  for (int i = 0; strcmp(argv[1], "threads") == 0 && i < size; ++i) pthread_create(&thread, 0, idle, 0);
  int all_alive[2];
  char byte;
  pipe(all_alive);
  for (int i = 0; strcmp(argv[1], "processes") == 0 && i < size; ++i) {
    if (fork() > 0) continue;
    close(all_alive[1]);
    if (read(all_alive[0], &byte, 1) == 0) work();
    _exit(0);
  }
  close(all_alive[1]);
  while (wait(0) > 0) continue;
}
"""


def build(folder, source):
    (folder / "app.c").write_text(source)
    run("gcc", "-g", "-pthread", "app.c", "-o", "app", cwd=folder)


def with_limit(kind, soft):
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY and hard < 2 * soft:
        pytest.skip("the hard limit is too low")
    return {"preexec_fn": lambda: resource.setrlimit(kind, (soft, hard))}


def test_more_processes_than_descriptors(whyslow, tmp_path):
    build(tmp_path, PROGRAM)
    few = with_limit(resource.RLIMIT_NOFILE, 32)
    whyslow("record", "./app", "processes", 40, **few)
    assert row(whyslow.json("show", "whyslow.profile"), "work")["calls"] == 40
    assert whyslow("record", "sh", "-c", "ulimit -n", **few).stdout == "32\n"


def test_a_stack_as_large_as_its_limit_allows(whyslow, tmp_path):
    build(tmp_path, PROGRAM)
    whyslow("record", "./app", "recursion", 30_000, **with_limit(resource.RLIMIT_STACK, 64 << 20))
    assert row(whyslow.json("show", "whyslow.profile"), "descend")["calls"] == 30_000


def test_thousands_of_threads_at_once(whyslow, tmp_path):
    build(tmp_path, PROGRAM)
    whyslow("record", "./app", "threads", 2000)
    assert whyslow.json("show", "whyslow.profile")["metadata"]["threads"] == "2001"


def test_too_many_threads_for_callgrind_are_refused_in_plain_words(whyslow, tmp_path):
    build(tmp_path, PROGRAM)
    done = whyslow("record", "--engine", "callgrind", "./app", "threads", 1100, status=3)
    assert "more than 1,099 threads" in done.stderr


def test_recursion_is_found_at_the_end_of_a_deep_chain(whyslow, tmp_path):
    """Each level calls `work` going down and coming up, and the last starts the chain again, three times."""
    levels = [f"void level_{i}(void) {{ work(); level_{i + 1}(); work(); }}" for i in reversed(range(300))]
    last = "void work(void) {}\nvoid level_0(void);\nint turns;\nvoid level_300(void) { if (++turns < 4) level_0(); }"
    build(tmp_path, "\n".join([last, *levels, "int main(void) { level_0(); }"]))
    whyslow("record", "./app")
    report = whyslow.json("show", "whyslow.profile", "--tree", "--focus", "main")
    assert row(report, "work")["calls"] == 4 * 600
    # The second turn is kept, since going back would drop the other levels from the stack. Later ones return to it.
    assert [line["name"] for line in report["tree"]].count("level_0") == 2
    text = whyslow("show", "whyslow.profile", "--tree", "--focus", "main").stdout
    assert "[depth 300] level_" in text and max(map(len, text.splitlines())) < 300
