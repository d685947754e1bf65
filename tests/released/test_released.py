"""Files as the first release wrote them. Every later version must open them, so they are never made again or edited.

They are of the two versions of the program in results/sources, whose loop runs 100 and 200 times at 6 instructions a
turn. A new version of a format gets a new file beside these. The result folder's report.html is left out: it is output
alone, which nothing reads.
"""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support.driver import row
from support.history import lines_of, series_of
from support.pages import Page
from support.repository import result

HERE = Path(__file__).parent
FIXTURES = [HERE / "app.profile", HERE / "history.db", *sorted(f for f in HERE.glob("results/**/*") if f.is_file())]
LOOP = "  for (int i = 0; i < ROUNDS; ++i) mix(i);"


@pytest.fixture
def copies(tmp_path):
    """Opening a database may upgrade it."""
    shutil.copytree(HERE, tmp_path, dirs_exist_ok=True)


def test_they_are_as_they_were_written():
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in FIXTURES)).hexdigest()
    assert digest == "406df5262e7d6196b363eb7ee711cef0fa94de45bcbeaf2c2eb5648984fd47a1"


def test_the_profile(whyslow, copies):
    report = whyslow.json("show", "app.profile")
    assert report["warnings"] == []
    assert {event["name"]: event["total"] for event in report["events"]} == {
        "instructions": 1350,
        "syscalls": 1,
        "allocations": 11,
        "allocated_bytes": 1240,
        "peak_bytes": 1000,
        "leaked_bytes": 1000,
        "temporary_allocations": 10,
        "reallocations": 0,
    }
    malloc = row(report, "malloc")
    assert (malloc["self"], malloc["calls"], malloc["file"], malloc["line"]) == (66, 11, "main.c", 8)

    def costs(by, event="instructions"):
        return whyslow.json("show", "app.profile", "--by", by, "--event", event)

    inlined = row(costs("line"), "mix")
    assert (inlined["line"], inlined["self"]) == (15, 600)
    assert row(costs("stack"), "_start;parse;free")["self"] == 10
    assert {one["name"]: one["self"] for one in costs("label:size", "allocations")["rows"]} == {"24": 10, "1000": 1}
    assert row(costs("label:syscall", "syscalls"), "exit")["self"] == 1


def test_the_result_folder(whyslow, copies):
    report = whyslow.json("report", "results", status=1)
    assert [(one["event"], one["base"], one["candidate"], one["verdict"]) for one in report["results"]] == [
        ("instructions", 750, 1350, "regressed"),
        ("allocations", 11, 11, "unchanged"),
        ("allocated_bytes", 1240, 1240, "unchanged"),
        ("peak_bytes", 1000, 1000, "unchanged"),
        ("time", 153824, 161797, "unchanged"),
        ("cpu_time", 124000, 123501, "unchanged"),
        ("max_rss", 602112, 602112, "unchanged"),
    ]
    assert result(report, event="time")["interval"] == pytest.approx([-0.69632, 3.89541], abs=1e-5)
    counted = result(report)
    assert row(counted["diff"], "validate")["delta"] == 600
    sides = [Path("results", counted[side]) for side in ("base_profile", "candidate_profile")]
    assert whyslow.json("diff", *sides)["delta"] == 600
    (file,) = Page(whyslow("report", "results", "--format", "html", status=1).stdout).detail()["files"]
    assert [line["cost"] for line in file["lines"] if line.get("text") == LOOP] == [[300, 600]]


def test_counts_of_the_first_release_show_no_step_against_todays(whyslow, repo):
    old, new = repo.git("rev-parse", "HEAD"), repo.commit()
    whyslow("track", f"{old}..{new}")
    (line,) = map(json.loads, whyslow("history", "--export", "-").stdout.splitlines())
    del line["machine"]["counting"]
    line |= {"commit": old, "parent": "", "place": 1, "values": [[*row[:4], row[4] // 2] for row in line["values"]]}
    whyslow("history", "--merge", "-", input=json.dumps(line) + "\n")
    counted = [one for one in whyslow.json("history")["series"] if one["event"] == "instructions"]
    assert [(len(one["points"]), one["change_points"]) for one in counted] == [(1, []), (1, [])]
    report = whyslow.json("history", "--explain", f"{old}..{new}")
    assert result(report)["base"] is None and "different rules" in str(report["warnings"])


def test_the_history(whyslow, copies):
    def points(event):
        series = series_of(whyslow.json("history", "--db", "history.db"), event=event)
        return [(point["commit"][:7], point["value"]) for point in series["points"]]

    assert points("instructions") == [("6da3b6a", 750), ("af00aae", 1350)]
    assert points("allocated_bytes") == [("6da3b6a", 1240), ("af00aae", 1240)]
    explained = result(whyslow.json("history", "--db", "history.db", "--explain", "af00aae", "--annotate"))["diff"]
    assert row(explained, "validate")["delta"] == 600
    assert [line["delta"] for line in explained["sources"][0]["lines"] if line["text"] == LOOP] == [300]
    whyslow("history", "--db", "history.db", "--merge", "-", input=lines_of({"later": [7]}))
    assert whyslow("history", "--db", "history.db", "--export", "-").stdout.count("\n") == 3
