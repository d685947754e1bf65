"""`whyslow diff` on what other benchmark tools wrote."""

import json
import os
import shutil
import statistics

import pytest
from support.driver import row


def values(whyslow, file, *options):
    return {r["name"]: r["candidate"] for r in whyslow.json("diff", file, file, *options)["rows"]}


def test_real_files_give_the_values_that_they_state(whyslow, corpus):
    folder = corpus / "results"

    def parsed(name):
        return json.loads((folder / name).read_text())

    sample = parsed("criterion-sample.json")
    expected = {
        "criterion-estimates.json": {
            "criterion-estimates": parsed("criterion-estimates.json")["mean"]["point_estimate"]
        },
        "criterion-sample.json": {
            "criterion-sample": statistics.mean(t / n for t, n in zip(sample["times"], sample["iters"], strict=True))
        },
        "criterion-many.txt": {
            "file": 0.3239,
            "rolling_file": 0.42966,
            "tracing_file": 18019,
            "tracing_rolling_file": 20930,
            "benchmark: name with spaces": 20.93,
        },
        "criterion-bencher-format.txt": {
            "Create Realm": 329,
            "Symbols (Execution)": 3268,
            "For loop (Execution)": 12314,
            "Fibonacci (Execution)": 1672496,
        },
        "gbench-bencher-two.txt": {b["name"]: b["real_time"] for b in parsed("gbench-bencher-two.txt")["benchmarks"]},
        "gbench-test3-run0.json": {"BM_One": 10, "BM_Two": 8.5, "short": 8, "medium": 8.5},
        "hyperfine-two.json": {r["command"]: r["mean"] * 1e9 for r in parsed("hyperfine-two.json")["results"]},
    }
    for name, stated in expected.items():
        assert values(whyslow, folder / name) == pytest.approx(stated), name
    long_names = values(whyslow, folder / "criterion-dogfood.txt")
    assert len(long_names) == 4 and long_names["Adapter::Magic (JSON)"] == pytest.approx(3463.2)
    only_a_percentage = folder / "gbench-test4-run0.json"
    assert whyslow.json("diff", only_a_percentage, only_a_percentage)["unit"] == "fraction"


def test_google_benchmarks_own_pair(whyslow, corpus):
    pair = [corpus / f"results/gbench-test1-run{run}.json" for run in [1, 2]]
    report = whyslow.json("diff", *pair)
    for name, change in {
        "BM_SameTimes": 0,
        "BM_2xSlower": 1,
        "BM_100xFaster": -0.99,
        "BM_DifferentTimeUnit": -1,
    }.items():
        assert row(report, name)["change"] == pytest.approx(change, abs=1e-6), name
    assert not any("MyComplexityTest" in r["name"] for r in report["rows"])
    assert row(whyslow.json("diff", *pair, "--event", "cpu_time"), "BM_10PercentCPUToTime")["change"] == -0.1


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "base.csv").write_text("huge,90000000000000\nsmall <b>|@x,1000\ngone,5\n")
    saved = "Name;Count\r\nhuge;89.000.000.000.000\r\nsmall <b>|@x;1.050\r\nnew;7\r\n"
    (tmp_path / "candidate.csv").write_text(saved, encoding="utf-16", newline="")
    return "base.csv", "candidate.csv"


def test_rustls_against_a_spreadsheet(whyslow, tables):
    report = whyslow.json("diff", *tables)
    assert report["event"] == "instructions"
    assert [(r["name"], r["delta"], r["match"]) for r in report["rows"]] == [
        ("huge", -(10**12), "same"),
        ("small <b>|@x", 50, "same"),
        ("new", 7, "added"),
        ("gone", -5, "removed"),
    ]
    assert report["delta"] == report["candidate_total"] - report["base_total"] == 52 - 10**12


def test_every_format_leads_with_the_largest_change_and_keeps_names_text(whyslow, tables):
    for kind, name in [("text", "small <b>|@x"), ("markdown", r"`small <b>\|@x`"), ("html", "small &lt;b&gt;|@x")]:
        shown = whyslow("diff", *tables, "--format", kind).stdout
        assert shown.index(name) < shown.index("+5.00%") < shown.index("huge"), shown


def test_the_gate_judges_each_benchmark_and_never_passes_the_unmeasured(whyslow, tables, tmp_path):
    whyslow("diff", *tables, "--fail-above", "5%")
    assert "1 benchmark grew" in whyslow("diff", *tables, "--fail-above", "4.9%", status=1).stderr
    assert (
        "nothing was compared"
        in whyslow("diff", "base.csv", "-", "--fail-above", 1, input="other,1\n", status=3).stderr
    )
    whyslow("diff", "base.csv", "-", "--fail-above", 1, input="huge,1\ngone,\n", status=3)
    (tmp_path / "stacks").write_text("main;f 1\n")
    whyslow("diff", "base.csv", "stacks", status=2)


def test_criterion_folders(whyslow, tmp_path):
    for side, mean in [("old", 100.0), ("now", 103.0)]:
        for run, value in [("new", mean), ("base", 1.0), ("change", 0.03)]:
            folder = tmp_path / side / "parse" / "big_file" / run
            folder.mkdir(parents=True)
            (folder / "estimates.json").write_text(json.dumps({"mean": {"point_estimate": value, "standard_error": 2}}))
            (folder / "benchmark.json").write_text(json.dumps({"full_id": "parse/big file"}))
    for inside in ["", "parse/big_file/new/estimates.json"]:
        (found,) = whyslow.json("diff", f"old/{inside}", f"now/{inside}")["rows"]
        assert (found["name"], found["base"], found["candidate"]) == ("parse/big file", 100, 103)
        assert found["error"] == pytest.approx(1.96 * 8**0.5)
    assert "within error" in whyslow("diff", "old", "now").stdout


def gate(whyslow, tmp_path, base, candidate, *options, status):
    """The JSON of a gated diff of two texts or JSON values."""
    for name, content in [("base", base), ("candidate", candidate)]:
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return whyslow.json("diff", "base", "candidate", "--fail-above", 5, *options, status=status)


def hyperfine(command, mean, codes):
    return {"results": [{"command": command, "mean": mean, "times": [mean] * len(codes), "exit_codes": codes}]}


@pytest.mark.parametrize("command", ["./old", "./new"])
@pytest.mark.parametrize(
    ("before", "after"), [([0, 0], [1, 1]), ([0, 0], [0, 1]), ([0, 0], [None, None]), ([1, 1], [2, 2]), ([139], [139])]
)
def test_a_command_that_fails_is_no_gain(whyslow, tmp_path, command, before, after):
    report = gate(whyslow, tmp_path, hyperfine("./old", 2, before), hyperfine(command, 0.002, after), status=3)
    (found,) = report["rows"]
    assert (found["candidate"], found["delta"], found["change"], report["delta"]) == (None, None, None, 0)
    assert "runs failed" in found["failure"] and found["match"] != "removed"


def test_a_status_that_both_sides_always_give_is_no_failure(whyslow, tmp_path):
    report = gate(whyslow, tmp_path, hyperfine("lint", 1, [1, 1]), hyperfine("lint", 2, [1, 1]), status=1)
    assert row(report, "lint")["change"] == 1


def test_a_failed_base_is_no_regression(whyslow, tmp_path):
    report = gate(whyslow, tmp_path, hyperfine("a", 0.001, [1]), hyperfine("a", 2, [0]), status=3)
    assert row(report, "a")["base"] is None and "failed in the base" in row(report, "a")["reason"]


def test_each_benchmark_is_judged_in_its_own_unit(whyslow, tmp_path):
    log = "a time: [1 ns 2 ns 3 ns]\nb time: [1 {0} {1} {0} 900 {0}]\n"
    report = gate(whyslow, tmp_path, log.format("cycles", 100), log.format("cycles", 200), status=1)
    assert (row(report, "b")["event"], row(report, "b")["change"], report["delta"]) == ("cycles", 1, 0)
    report = gate(whyslow, tmp_path, log.format("cycles", 100), log.format("ns", 100), status=3)
    assert row(report, "b")["reason"] == "no cycles in the candidate, only time (nanoseconds)"

    table = "name,ms,bytes\na,{},1\nb,,{}\n"
    assert row(gate(whyslow, tmp_path, table.format(1, 5), table.format(1, 9), status=1), "b")["unit"] == "bytes"
    report = gate(whyslow, tmp_path, table.format(1, 5), table.format(1, 9), "--event", "time", status=0)
    assert "no time on either side" in row(report, "b")["reason"]
    report = gate(whyslow, tmp_path, table.format(1, 5), table.format("#N/A", 5), status=3)
    assert "no time in the candidate" in row(report, "a")["reason"]


def test_a_skipped_benchmark_passes_only_if_the_base_had_no_value_either(whyslow, tmp_path):
    steady = {"name": "a", "real_time": 1}
    ran = {"benchmarks": [steady, {"name": "b", "real_time": 1}]}
    skipped = {"benchmarks": [steady, {"name": "b", "real_time": 0, "skipped": True, "skip_message": "no AVX"}]}
    found = row(gate(whyslow, tmp_path, ran, skipped, status=3), "b")
    assert (found["match"], found["reason"]) == ("same", "no value in the candidate: it was skipped (no AVX)")
    assert "skipped" in row(gate(whyslow, tmp_path, skipped, ran, status=0), "b")["reason"]
    assert "b has no time: it was skipped" in gate(whyslow, tmp_path, skipped, skipped, status=0)["warnings"][0]
    found = row(gate(whyslow, tmp_path, ran, {"benchmarks": [steady]}, status=0), "b")
    assert (found["match"], found["candidate"], found["reason"]) == ("removed", None, "not in the candidate")


@pytest.mark.parametrize(
    "candidate", ["big file,\nsum,9\n", "big file,oops\nsum,9\n", "big file,5\nsum\n", "big file,5\nsum,\n"]
)
def test_a_benchmark_never_passes_as_a_title_a_header_or_a_total(whyslow, tmp_path, candidate):
    report = gate(whyslow, tmp_path, "big file,5\nsum,9\n", candidate, status=3)
    assert any((r["reason"] or "").startswith("no value in the candidate: line") for r in report["rows"])


def test_a_table_that_is_cut_inside_its_last_number_says_so(whyslow, tmp_path):
    assert gate(whyslow, tmp_path, "a,1\nb,45678\n", "a,1\nb,4567", status=0)["warning_codes"] == ["cut_off"]
    assert gate(whyslow, tmp_path, "a,1\nb,45678\n", "a,1\nb,45000", status=0)["warnings"] == []


def test_iteration_times_have_the_error_of_their_few_runs(whyslow, tmp_path):
    report = gate(whyslow, tmp_path, "a,9000,10000,11000\n", "a,11000,12000,13000\n", status=1)
    found = row(report, "a")
    assert (report["event"], report["unit"], found["base"], found["candidate"]) == ("time", "nanoseconds", 10000, 12000)
    # Student's t for four degrees of freedom is 2.776.
    assert found["error"] == pytest.approx(2.776445 * 1000 * (2 / 3) ** 0.5)


def test_track_stores_iteration_times_and_no_time_of_a_failure(whyslow, repo, tmp_path):
    (tmp_path / "walltime").write_text("a,9000,10000,11000\n")
    (tmp_path / "failed").write_text(json.dumps(hyperfine("b", 0.002, [1, 1])))
    whyslow("track", "HEAD", "--from", tmp_path / "walltime")
    whyslow("track", "HEAD", "--from", tmp_path / "failed", status=3)
    series = whyslow.json("history", "--event", "time")["series"]
    assert {s["benchmark"]: s["points"][0]["value"] for s in series} == {"a": 10000}


@pytest.mark.parametrize("dates", ["kept", "lost"])
def test_what_an_earlier_run_left_in_criterions_folder_is_not_compared(whyslow, tmp_path, dates):
    def write(folder, mean):
        (tmp_path / folder / "new").mkdir(parents=True, exist_ok=True)
        estimate = {"mean": {"point_estimate": mean, "standard_error": mean / 77}}
        (tmp_path / folder / "new/estimates.json").write_text(json.dumps(estimate))

    write("old/stays", 100)
    write("old/gone", 200)
    shutil.copytree(tmp_path / "old", tmp_path / "now")
    assert "the very same run" in whyslow("diff", "old", "now").stderr
    write("now/stays", 101)
    if dates == "kept":
        write("now/gone", 900)
        os.utime(tmp_path / "now/gone/new/estimates.json", (1e9, 1e9))
    report = whyslow.json("diff", "old", "now", "--fail-above", 5)
    assert [(r["name"], r["candidate"], r["match"]) for r in report["rows"]] == [
        ("gone", None, "removed"),
        ("stays", 101, "same"),
    ]


def test_the_order_of_the_candidates_columns_does_not_pick_the_event(whyslow, tmp_path):
    assert gate(whyslow, tmp_path, "name,count,ms\na,100,1\n", "name,ms,count\na,1,200\n", status=1)["delta"] == 100
    report = gate(whyslow, tmp_path, "name,count,ms\na,100,1\n", "name,ms\na,1\n", status=0)
    assert report["warnings"] == ["The candidate has no instructions, so time is compared."]
