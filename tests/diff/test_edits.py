"""The first row leads to what the change edited, through inlined code and libraries."""

import pytest
from support.driver import run

LAYERS = """\
#define INLINE static inline __attribute__((always_inline))
volatile long sink;
INLINE void spin(int rounds) {
  for (int i = 0; i < rounds; i++) sink += i;
}
INLINE void step(int i) {
  sink ^= i;
  spin(10);
}
INLINE void walk(void) {
  for (int i = 0; i < 1000; i++) step(i);
}
int main(void) {
  walk();
  return 0;
}
"""

SEARCH = """\
#include <string.h>
char text[1 << 16];
char copy[1 << 16];
volatile long sink;
__attribute__((noinline)) void search(long size) {
  for (long i = 0; i < 500; i++) sink += text[i] == 'x';
}
int main(int argc, char **argv) {
  for (int i = 0; i < 100; i++) search(argc * 30000);
  return 0;
}
"""
LOOP = "for (long i = 0; i < 500; i++) sink += text[i] == 'x';"


@pytest.fixture
def profiles(whyslow):
    def before_and_after(source, old, new, *flags):
        for name, text in (("a", source), ("b", source.replace(old, new))):
            (whyslow.cwd / "main.c").write_text(text)
            run("cc", "-O1", "-g", "-fno-builtin", "-o", "app", "main.c", cwd=whyslow.cwd)
            whyslow("record", "-o", name, *flags, "--", "./app")
        return "a", "b"

    return before_and_after


def test_the_edited_function_is_blamed_not_the_one_that_it_is_inlined_in(whyslow, profiles):
    # The caller's own loop shrinks as much, so by cost alone the inlined function does not stand out.
    source = LAYERS.replace("void step", "int step").replace("spin(10);", "return sink += i, sink -= 3, 1;")
    pair = profiles(source.replace("i++) step(i)", "i += step(i)) continue"), "3, 1;", "3, 2;")
    first = whyslow.json("diff", *pair)["rows"][0]
    assert (first["name"], first["line"], first["touched"]) == ("step", 8, True)


def test_a_call_to_a_sibling_is_no_rename_and_what_both_inline_cancels(whyslow, profiles):
    siblings = "".join(f"__attribute__((noinline)) void walk_{way}(void) {{ walk(); }}\n" for way in ("up", "down"))
    source = LAYERS.replace("int main", siblings + "int main").replace("  walk();", "  walk_up();")
    rows = whyslow.json("diff", *profiles(source, "  walk_up();", "  walk_down();"))["rows"]
    assert all(row["match"] != "renamed" and abs(row["delta"]) < 100 for row in rows)
    assert {"walk_up", "walk_down"} <= {row["name"] for row in rows}


def test_the_line_is_the_edited_call_not_the_untouched_code_that_it_inlines(whyslow, profiles):
    pair = profiles(LAYERS, "  sink ^= i;\n  spin(10);", "  sink ^= i, sink ^= i, sink ^= i;\n  spin(12);")
    first = whyslow.json("diff", *pair)["rows"][0]
    assert (first["name"], first["line"], first["touched"]) == ("step", 8, True)


@pytest.mark.parametrize("inline", ["always_inline", "noinline"])
def test_an_untouched_function_that_runs_more_names_the_edited_call(whyslow, profiles, inline):
    source = LAYERS.replace("INLINE void spin", f"static inline __attribute__(({inline})) void spin")
    first = whyslow.json("diff", *profiles(source, "  spin(10);", "  spin(10), spin(10);"))["rows"][0]
    assert first["name"] == "spin"
    assert first["explanation"]["responsible"] == {"name": "step", "file": "main.c", "line": 8, "touched": True}


def test_other_code_from_the_same_lines_is_pointed_out(whyslow, profiles):
    note = "its lines are the same, but were compiled to other code"
    assert note in whyslow("diff", *profiles("#define N 10\n" + LAYERS.replace("(10)", "(N)"), "N 10", "N 20")).stdout
    assert note not in whyslow("diff", *profiles(LAYERS, "spin(10)", "spin(20)")).stdout
    guard, work = "  if (i % 2) return;\n", "  sink ^= i;\n"
    assert note not in whyslow("diff", *profiles(LAYERS.replace(work, work + guard), work + guard, guard + work)).stdout


def test_a_library_call_that_replaces_a_loop_names_the_edited_line_and_is_no_inlining(whyslow, profiles):
    pair = profiles(SEARCH, LOOP, "sink += memchr(text, 'x', size * 2) != 0;")
    report = whyslow.json("diff", *pair)
    assert "memchr" in report["rows"][0]["name"]
    assert report["rows"][0]["explanation"]["responsible"] == {
        "name": "search",
        "file": "main.c",
        "line": 6,
        "touched": True,
    }
    text = whyslow("diff", *pair).stdout
    assert "on behalf of search, main.c:6 (changed in this diff)" in text
    assert "took over work from search" in text and "inlining" not in text


def test_long_copies_count_fairly_and_under_callgrind_come_with_advice_that_works(whyslow, profiles):
    edit = SEARCH, LOOP, "memcpy(copy, text, size);"
    ours = whyslow.json("diff", *profiles(*edit))
    assert abs(ours["delta"]) < 100 * 20000 / 5 and ours["warnings"] == []
    edit += ("--engine", "callgrind")
    byte_by_byte = whyslow.json("diff", *profiles(*edit))
    if "_erms" not in byte_by_byte["rows"][0]["name"] or byte_by_byte["delta"] < 100 * 20000:
        pytest.skip("glibc uses no string instruction on this processor")
    (advice,) = (warning for warning in byte_by_byte["warnings"] if "a byte" in warning)
    setting = next(word for word in advice.split() if word.startswith("GLIBC_TUNABLES="))
    fair = whyslow.json("diff", *profiles(*edit, "--env", setting))
    assert abs(fair["delta"]) < byte_by_byte["delta"] / 5
