"""Untouched code on a heap, or at addresses, that merely moved is no regression."""

import pytest
from support.driver import run
from support.repository import result

# A freed block of the right size lets the buffers grow in place, or keeps them from it.
GROWING = """\
#include <stdlib.h>
#include "size.h"
void *volatile kept;
__attribute__((noinline)) void start_up(void) {
  void *hole = kept = malloc(SIZE);
  kept = malloc(24);
  free(hole);
}
__attribute__((noinline)) void encode(void) {
  char *text = NULL;
  for (int size = 16; size < EACH; size += size / 4) kept = text = realloc(text, size);
  free(text);
}
int main(void) {
  start_up();
  for (int i = 0; i < 3000; i++) encode();
}
"""

SEEDED = """\
#include <stdint.h>
#include "size.h"
const char unread[SIZE] = "unread";
static uint32_t slots[512];
__attribute__((noinline)) void insert(uint32_t key) {
  uint64_t hash = (key ^ (uintptr_t)slots) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9;
  uint32_t at = hash >> 55;
  while (slots[at] && slots[at] != key) at = (at + 1) % 512;
  slots[at] = key;
}
int main(void) {
  volatile long sum = 0;
  for (int round = 0; round < 300; round++)
    for (uint32_t key = 1; key < 400; key++) {
      insert(key);
      for (int i = 0; i < 12; i++) sum += i;
    }
}
"""


def sizes(first, each=3000):
    return {"size.h": f"#define SIZE {first}\n#define EACH {each}\n"}


def test_the_same_calls_on_another_heap_pass_and_say_why(whyslow, repo):
    repo.write({"main.c": GROWING} | sizes(5000))
    repo.commit()
    repo.write(sizes(1200))
    report = whyslow.json("compare", "--measure", "instructions,allocations")
    assert abs(result(report)["change"]) > 0.01
    assert [(one["verdict"], one["reason"]) for one in report["benchmarks"]] == [("unchanged", "heap_layout")]
    assert "layout of the heap" in whyslow("compare", "--measure", "instructions,allocations").stdout


def test_other_calls_of_the_allocator_are_no_placement(whyslow, repo):
    repo.write({"main.c": GROWING} | sizes(5000))
    repo.commit()
    repo.write(sizes(5001, each=4000))
    found = result(whyslow.json("compare", "--measure", "instructions,allocations", status=1))
    assert found["verdict"] == "regressed"
    assert not [row for row in found["diff"]["rows"] if row["reasons"] == [{"code": "heap_layout"}]]


def test_an_allocator_that_was_told_to_do_more_is_no_placement(whyslow, repo):
    repo.write({"main.c": "#include <malloc.h>\n" + GROWING} | sizes(5000, each=200))
    repo.commit()
    repo.edit("main.c", "  start_up();", "  mallopt(M_PERTURB, 165), start_up();")
    whyslow("compare", "--measure", "instructions,allocations", status=1)


@pytest.mark.parametrize("size", [5000, 9000, 17000])
def test_an_address_that_seeds_a_hash_is_noise(whyslow, repo, size):
    repo.write({"main.c": SEEDED} | sizes(8))
    repo.commit()
    repo.write(sizes(size))
    report = whyslow.json("compare", "--measure", "instructions")
    assert report["verdict"] == "unchanged"
    assert abs(result(report)["change"]) > 0.002
    assert "addresses" in result(report)["diff"]["noise"]["source"]


def test_another_path_through_one_binary_is_no_inlining(whyslow, tmp_path):
    (tmp_path / "app.c").write_text("""\
volatile long sum;
__attribute__((noinline)) void slowly(void) { for (int i = 0; i < 60; i++) sum += i; }
__attribute__((noinline)) void handle(int slow) {
  if (slow) slowly(); else for (int i = 0; i < 30; i++) sum ^= i;
  sum++;
}
int main(int argc, char **argv) { for (int i = 0; i < 5000; i++) handle(argv[1][0] == 's'); }
""")
    run("cc", "-O1", "-g", "-o", "app", "app.c", cwd=tmp_path)
    flags = ["--exec", "./app f", "./app s", "--measure", "instructions"]
    assert result(whyslow.json("compare", *flags, status=1), "command")["diff"]["moves"] == []
    text = whyslow("compare", *flags, status=1).stdout
    assert " 100%  slowly" in text and "inlin" not in text


def test_memory_that_is_mapped_directly_is_gated(whyslow, repo):
    mapping = """\
#include <sys/mman.h>
#include "size.h"
int main(void) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
  for (int i = 0; i < 60 / SIZE; i++) munmap(mmap(0, SIZE << 20, PROT_WRITE, flags, -1, 0), SIZE << 20);
  for (volatile int i = 0; i < 300000; i++) {}
}
"""
    repo.write({"main.c": mapping} | sizes(15))
    repo.commit()
    repo.write(sizes(60))
    report = whyslow.json("compare", status=1)
    assert result(report, event="max_rss")["verdict"] == "regressed"
