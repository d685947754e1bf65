"""Exports, as the Firefox Profiler's own code sees them, and samply's profiles."""

import gzip
import json
import re
import shutil
from collections import Counter

import pytest
from support.driver import row, run
from support.firefox_profiler import opened_in_viewer


def totals(report):
    return {event["name"]: event["total"] for event in report["events"]}


def test_two_recordings_become_tracks_with_inlined_frames_and_lines(whyslow, recording, tmp_path):
    for side, graph in [("client", "dwarf"), ("server", "fp")]:
        text = run("perf", "script", "-i", recording(graph), "-F", "+pid" + ",+srcline" * (side == "client"))
        (tmp_path / f"{side}.perf.txt").write_text(text)
    whyslow("export", "client.perf.txt", "server.perf.txt", "--to", "firefox", "-o", "both.json.gz")
    client, server = (whyslow.json("show", f"{side}.perf.txt", "--event", "samples") for side in ["client", "server"])
    lines = whyslow.json("show", "client.perf.txt", "--event", "samples", "--by", "line")

    with opened_in_viewer(tmp_path / "both.json.gz") as viewer:
        threads = {(thread["processName"], thread["name"]): thread for thread in viewer.threads()}
        worker = viewer.functions(threads["server: cc1", "Worker 1"])
        assert worker["add"]["selfSamples"] == row(server, "add")["self"] and "hot" not in worker
        main = threads["client: cc1", "client: cc1"]
        functions = viewer.functions(main)
        assert functions["hot"]["totalSamples"] == row(client, "hot")["inclusive"]
        assert functions["mix"]["selfSamples"] == row(lines, "mix")["self"]
        viewer("thread", "select", main["threadHandle"])
        source = viewer("function", "annotate", functions["mix"]["functionHandle"])["srcAnnotation"]
        assert source["filename"] == "sampled.c"
        assert {at["lineNumber"]: at["selfSamples"] for at in source["lines"]}[9] == row(lines, "mix")["self"]

    assert totals(whyslow.json("show", "both.json.gz")) == Counter(totals(client)) + Counter(totals(server))
    exported = json.loads(gzip.decompress((tmp_path / "both.json.gz").read_bytes()))
    recorded = [float(time) for time in re.findall(r" (\d+\.\d{6}):", (tmp_path / "client.perf.txt").read_text())]
    times = [time for t in exported["threads"] if "client" in t["processName"] for time in t["samples"]["time"]]
    assert sorted(times) == pytest.approx([1000 * (time - min(recorded)) for time in sorted(recorded)], abs=0.002)


def test_counts_export_by_weight(whyslow, sampled_program, tmp_path):
    whyslow("record", "--measure", "instructions,allocations", "-o", "run", "--", sampled_program, 1000)
    counted = whyslow.json("show", "run")
    whyslow("export", "run", "--to", "firefox", "-o", "all.json")
    with opened_in_viewer(tmp_path / "all.json") as viewer:
        functions = viewer.functions(viewer.threads()[0])
        assert functions["add"]["selfSamples"] == row(counted, "add")["self"]
        assert functions["mix"]["selfSamples"] + functions["hot"]["selfSamples"] == row(counted, "hot")["self"]
        assert functions["main"]["totalSamples"] == row(counted, "main")["inclusive"]
    assert totals(whyslow.json("show", "all.json")).items() >= totals(counted).items()
    for event in ["instructions", "allocated_bytes"]:
        assert not any(r["delta"] for r in whyslow.json("diff", "run", "all.json", "--event", event)["rows"])

    whyslow("export", "run", "--to", "firefox", "--event", "allocated_bytes", "-o", "bytes.json")
    with opened_in_viewer(tmp_path / "bytes.json") as viewer:
        seen = viewer("thread", "samples")
        assert (seen["weightType"], seen["categoryBreakdown"]["totalSamples"]) == (
            "bytes",
            totals(counted)["allocated_bytes"],
        )


def test_kernel_frames_have_their_category_and_names_stay_text(whyslow, tmp_path):
    name = 'operator""_x<\\é>'
    sample = f"app 7 1.00000{{}}: 1 cycles:\n{{}}\t10 {name} (/app)\n\n"
    kernel = "\tffffffff81000010 do_read ([kernel.kallsyms])\n"
    text = sample.format(1, kernel) + sample.format(2, kernel) + sample.format(3, "")
    whyslow("export", "-", "--to", "firefox", "-o", "out.json", input=text)
    with opened_in_viewer(tmp_path / "out.json") as viewer:
        categories = viewer("thread", "samples")["categoryBreakdown"]["categories"]
        assert {category["name"]: category["samples"] for category in categories} == {"Kernel": 2, "User": 1}
        assert viewer.functions(viewer.threads()[0])[name]["totalSamples"] == 3


def unsymbolised_profile(program, samples):
    """As samply writes it: addresses from the start of the image, and no names. One sample for each of `samples`."""
    table = {name: int(address, 16) for address, name in re.findall(r"(\w+) [Tt] (\w+)", run("nm", program))}
    base = int(re.search(r"LOAD +\S+ (\S+)", run("readelf", "-lW", program))[1], 16)
    addresses = [table[name] - base + 1 for name in samples]
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", program))[1]
    rows = list(range(len(samples)))
    thread = {
        "name": "app",
        "pid": "1",
        "tid": "1",
        "stringArray": [*map(hex, addresses), "app"],
        "resourceTable": {"lib": [0], "name": [len(rows)], "type": [1]},
        "funcTable": {"name": rows, "resource": [0] * len(rows)},
        "frameTable": {"func": rows, "address": addresses},
        "stackTable": {"frame": rows, "prefix": [None] * len(rows)},
        "samples": {"stack": rows, "time": rows},
    }
    library = {"path": str(program), "codeId": build_id, "breakpadId": "AB" * 16 + "0"}
    return {"meta": {"preprocessedProfileVersion": 49}, "libs": [library], "threads": [thread]}, addresses


@pytest.mark.parametrize("linking", ["-pie", "-no-pie"])
def test_addresses_are_named_only_by_the_binary_that_ran(whyslow, sampled_program, tmp_path, request, linking):
    program = tmp_path / "app"
    run("gcc", "-O1", "-g", linking, "-pthread", request.path.parent / "programs/sampled.c", "-o", program)
    profile, addresses = unsymbolised_profile(program, ["hot", "hot", "add"])
    (tmp_path / "profile.json").write_text(json.dumps(profile))

    def selves(*options):
        return {r["name"]: r["self"] for r in whyslow.json("show", "profile.json", *options)["rows"]}

    assert selves() == {"hot": 2, "add": 1}
    (tmp_path / "kept").mkdir()
    program.rename(tmp_path / "kept/renamed")
    shutil.copy(sampled_program, program)
    assert selves() == {"[unknown in app]": 3}
    assert "another build id" in whyslow("show", "profile.json").stderr
    assert selves("--symbols", "kept") == {"hot": 2, "add": 1}

    symbols = [{"rva": addresses[0] - 1, "size": 2, "symbol": 0}]
    library = {"debug_id": "abababab-abab-abab-abab-abababababab", "symbol_table": symbols}
    (tmp_path / "profile.syms.json").write_text(json.dumps({"string_table": ["hot"], "data": [library]}))
    assert selves() == {"hot": 2, "[unknown in app]": 1}


def write_steady_profile(file, interval, samples):
    thread = {
        "name": "app",
        "stringArray": ["work"],
        "resourceTable": {"name": []},
        "funcTable": {"name": [0]},
        "frameTable": {"func": [0]},
        "stackTable": {"frame": [0], "prefix": [None]},
        "samples": {"stack": [0] * samples, "time": [i * interval for i in range(samples)]},
    }
    meta = {"preprocessedProfileVersion": 49, "interval": interval}
    file.write_text(json.dumps({"meta": meta, "libs": [], "threads": [thread]}))


@pytest.mark.parametrize("through", [None, "firefox", "pprof", "callgrind"])
def test_profiles_of_different_intervals_are_compared_by_time(whyslow, tmp_path, through):
    for name, interval, samples in [("base", 1, 2000), ("same", 0.25, 8000), ("slower", 4, 1000)]:
        write_steady_profile(tmp_path / name, interval, samples)
        if through:
            whyslow("export", name, "--to", through, "-o", "converted")
            (tmp_path / "converted").replace(tmp_path / name)
    same = whyslow.json("diff", "base", "same", "--fail-above", 10)
    assert (same["event"], same["base_total"], same["delta"], same["warnings"]) == ("sampled_time", 2 * 10**9, 0, [])
    assert whyslow.json("diff", "base", "slower", "--fail-above", 10, status=1)["delta"] == 2 * 10**9
    assert whyslow.json("show", "same")["total"] == 8000


def test_the_gecko_format_is_refused_with_advice(whyslow, corpus):
    refusal = whyslow("show", corpus / "firefox/gecko-1.json", status=2).stderr
    assert "Gecko" in refusal and "Download" in refusal
