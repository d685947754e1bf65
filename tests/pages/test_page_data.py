"""The data in the HTML report, against sums made here. web/tests drives the page itself."""

import json
import random
import shutil
from collections import Counter

import pytest
from support.pages import Page


def function(detail, name):
    (found,) = [f for f in detail["functions"] if f["name"] == name]
    return found


def texts(detail):
    return [line[key] for f in detail["files"] for line in f["lines"] for key in ("text", "base_text") if key in line]


def assert_adds_up(detail):
    assert [sum(f["self"][side] for f in detail["functions"]) for side in (0, 1)] == detail["total"]


def random_stacks(seed):
    """Few names, so that there is much recursion, direct and mutual."""
    draw = random.Random(seed)
    return {("main", *draw.choices("abcdef", k=draw.randrange(7))): draw.randrange(1, 10**6) for _ in range(300)}


@pytest.mark.parametrize("command", ["diff", "show"])
def test_trees_totals_and_calls_are_sums_of_the_stacks(whyslow, tmp_path, command):
    sides = [random_stacks(1) if command == "diff" else {}, random_stacks(2)]
    for name, stacks in zip(["base", "candidate"], sides, strict=True):
        (tmp_path / name).write_text("".join(f"{';'.join(stack)} {cost}\n" for stack, cost in stacks.items()))
    files = ["--raw", "base", "candidate"] if command == "diff" else ["candidate"]
    detail = Page(whyslow(command, *files, "--format", "html").stdout).detail()
    names = [f["name"] for f in detail["functions"]]
    paths = []
    for parent, index in zip(detail["tree"]["parent"], detail["tree"]["function"], strict=True):
        paths.append((*(paths[parent] if parent >= 0 else ()), names[index]))
    assert len(set(paths)) == len(paths)
    assert_adds_up(detail)

    for side, (key, stacks) in enumerate(zip(["base", "candidate"], sides, strict=True)):
        assert {path: cost for path, cost in zip(paths, detail["tree"][key], strict=True) if cost} == stacks
        totals, calls = Counter(), Counter()
        for stack, cost in stacks.items():
            totals.update(dict.fromkeys(stack, cost))
            calls.update({(a, b): cost for a, b in zip(stack, stack[1:], strict=False) if a != b})
        assert {f["name"]: f["total"][side] for f in detail["functions"] if f["total"][side]} == totals
        edges = zip(*(detail["calls"][column] for column in ("caller", "callee", key)), strict=True)
        assert {(names[a], names[b]): cost for a, b, cost in edges if cost} == calls


def test_a_folder_makes_the_same_page_anywhere(whyslow, repo, tmp_path):
    repo.append("whyslow.toml", '[[group]]\nname = "checks"\nfunctions = ["valid*"]\n')
    repo.commit()
    repo.edit("main.c", "i < SIZE", "i < 3 * SIZE")
    first = Page(whyslow("compare", "--format", "html", "--out", tmp_path / "out", status=1).stdout).detail()
    assert_adds_up(first)
    saved = json.loads((tmp_path / "out/results.json").read_text())["results"][0]["diff"]["rows"]
    assert saved[0]["name"] == "checks"
    assert [(f["name"], *f["self"]) for f in first["functions"][: len(saved)]] == [
        (row["name"], row["base"], row["candidate"]) for row in saved
    ]
    assert {"  for (int i = 0; i < SIZE; i++)", "  for (int i = 0; i < 3 * SIZE; i++)"} <= set(texts(first))
    assert function(first, "parse")["calls"] == [1, 1]

    shutil.rmtree(repo.path)
    shutil.rmtree(tmp_path / "whyslow-cache")
    whyslow.cwd = tmp_path
    whyslow("report", "out", "--out", "merged", status=1)
    assert Page((tmp_path / "merged/report.html").read_text()).detail() == first
    assert Page(whyslow("report", "merged", "--format", "html", status=1).stdout).detail() == first

    # Text that is not what was measured is never shown.
    for source in (tmp_path / "merged/sources").iterdir():
        source.write_text("something else\n" * 30)
    assert texts(Page(whyslow("report", "merged", "--format", "html", status=1).stdout).detail()) == []

    (tmp_path / "merged/profiles/all.base.profile").write_bytes(b"\0damaged")
    damaged = Page(whyslow("report", "merged", "--format", "html", status=1).stdout).detail()
    assert function(damaged, "checks")["self"] == function(first, "checks")["self"]
    assert "left out" in damaged["warnings"][-1]


def test_another_tools_profile_pulls_in_only_source_files(whyslow, tmp_path):
    (tmp_path / "main.c").write_text("int work;\n")
    (tmp_path / "notes.txt").write_text("private\n")
    (tmp_path / "profile").write_text("events: Ir Dr\nfl=main.c\nfn=a\n1 5 2\nfl=notes.txt\nfn=b\n1 7 1\n")
    page = Page(whyslow("show", "profile", "--event", "Dr", "--format", "html").stdout)
    assert [result["event"] for result in page.data["results"]] == ["Dr", "Ir"]
    assert texts(page.detail()) == ["int work;"]


def test_a_page_says_what_filters_left(whyslow, tmp_path):
    (tmp_path / "profile").write_text("main;a 5\nmain;b 7\n")
    page = Page(whyslow("show", "profile", "--focus", "a", "--format", "html").stdout)
    assert page.detail()["total"] == [0, 5]
    assert "--focus a" in page.data["warnings"][0]
