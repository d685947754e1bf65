"""Shards, and reading saved folders back."""

import json
import os
import shutil

from support.suites import COUNT, ONE_SAMPLE, benchmark, verdicts

SUITE = benchmark(f'matrix = {{ n = {list(range(9))} }}\nrun = "true {{n}}"', "b{n}")


def save_shards(whyslow, folder, count, *flags, measures=ONE_SAMPLE, status=None):
    folders = [folder / f"shard{index}" for index in range(1, count + 1)]
    for index, out in enumerate(folders, 1):
        whyslow("compare", *flags, *measures, "--shard", f"{index}/{count}", "--out", out, status=status)
    return folders


def test_a_report_is_the_run_that_saved_it(whyslow, repo, tmp_path):
    repo.append("whyslow.toml", "items = 7\n" + benchmark('run = "./app gone"', "gone"))
    repo.commit()
    repo.edit("whyslow.toml", '"gone"\nrun = "./app gone"', '"new"\nrun = "./app parse"')
    repo.slow_down()
    flags = ["--measure", "instructions,allocations,time", "--time-budget", "0.1s", "--annotate"]
    done = whyslow("compare", "HEAD", *flags, "--out", tmp_path / "out", status=1)
    again = whyslow("report", tmp_path / "out", status=1)
    assert "validate" in done.stdout and (again.stdout, again.stderr) == (done.stdout, done.stderr)
    saved = (tmp_path / "out/results.json").read_text()
    assert whyslow("report", tmp_path / "out", "--format", "json", "--out", tmp_path / "copy", status=1).stdout == saved
    assert sorted(os.listdir(tmp_path / "copy/profiles")) == sorted(os.listdir(tmp_path / "out/profiles"))


def test_failures_and_strictness_survive(whyslow, tmp_path):
    for candidate, flags in (("false", []), ("true", ["--strict"])):
        done = whyslow("compare", "--exec", "true", candidate, *ONE_SAMPLE, *flags, "--out", "out", status=3)
        assert whyslow("report", "out", status=3).stdout == done.stdout


def test_shards_are_a_stable_partition(whyslow, project):
    repository = project(SUITE)

    def shares():
        return [whyslow("list", "--shard", f"{index}/3").stdout.split() for index in (1, 2, 3)]

    before = shares()
    assert sorted(sum(before, [])) == whyslow("list").stdout.split() and all(before)
    repository.write({"whyslow.toml": benchmark('run = "true"', "first") + SUITE})
    assert [[name for name in share if name != "first"] for share in shares()] == before
    for bad in ("0/3", "4/3", "3", "a/b", "1/0"):
        assert "I/N" in whyslow("compare", "--shard", bad, status=2).stderr


def test_shards_merge_in_order_and_a_missing_one_fails(whyslow, project, tmp_path):
    project(SUITE + benchmark('discover = "echo x; echo y"\nrun = "true {case}"', "found"))
    folders = save_shards(whyslow, tmp_path, 3, "HEAD")
    merged = whyslow.json("report", *reversed(folders), status=3)
    assert merged["verdict"] == "inconclusive"
    assert [one["benchmark"] for one in merged["benchmarks"]] == whyslow("list").stdout.split()
    assert list(verdicts(merged, "time")) == whyslow("list").stdout.split()
    assert {result["comparisons"] for result in merged["results"]} == {3 * 11}

    lost = whyslow("list", "--shard", "2/3").stdout.split()
    partial = whyslow.json("report", folders[0], folders[2], status=3)
    assert [r["benchmark"] for r in partial["results"] if r["verdict"] == "failed"] == lost
    assert "both hold shard 1/3" in whyslow("report", folders[0], *folders, status=3).stderr
    shutil.rmtree(folders[1])
    assert "shard 2/3 is missing" in whyslow("report", *folders, status=3).stdout
    assert "no results.json" in whyslow("report", folders[1], status=2).stderr


def test_an_empty_shard_passes_but_must_be_there(whyslow, repo, tmp_path):
    folders = save_shards(whyslow, tmp_path, 2, "HEAD", measures=COUNT, status=0)
    assert len(verdicts(whyslow.json("report", *folders))) == 1
    for folder in folders:
        whyslow("report", folder, status=3)


def test_shards_of_other_commits_or_suites_are_refused(whyslow, project, tmp_path):
    repository = project(SUITE)
    first = save_shards(whyslow, tmp_path / "first", 2, "HEAD")
    filtered = save_shards(whyslow, tmp_path / "filtered", 2, "HEAD", "--filter", "b[1-5]")
    assert "not shards of one suite" in whyslow("report", first[0], filtered[1], status=3).stderr
    repository.commit()
    later = save_shards(whyslow, tmp_path / "later", 2, "HEAD")
    assert "other commits" in whyslow("report", first[0], later[1], status=3).stderr


def places_in(value):
    for key, item in list(value.items() if isinstance(value, dict) else enumerate(value[:1])):
        yield value, key
        if isinstance(item, dict | list):
            yield from places_in(item)


def test_a_damaged_folder_is_refused_and_never_crashes(whyslow, repo, tmp_path):
    repo.slow_down()
    flags = [*COUNT[2:], "--measure", "instructions,time", *ONE_SAMPLE[2:]]
    whyslow("compare", "HEAD", *flags, "--out", tmp_path / "out", status=1)
    file = tmp_path / "out/results.json"
    text = file.read_text()

    def report(content, *more):
        file.write_text(content)
        return whyslow("report", file.parent, *more, status=None)

    saved = json.loads(text)
    timed = saved["results"][1]
    for owner, key in [*places_in(saved), *places_in(timed)]:
        kept = owner[key]
        for owner[key] in (None, -(2**63) if isinstance(kept, int | float) else "\x1b[2J"):
            done = report(json.dumps(saved))
            assert done.returncode in (1, 2) and "\x1b" not in done.stdout + done.stderr, (key, done.stderr)
        owner[key] = kept

    for damaged, message in [
        (text[:500], "the JSON is damaged"),
        ("[]", "should be an object"),
        ("[" * 200_000 + "]" * 200_000, "nested more than 1024 deep"),
        (text.replace('"format": 1', '"format": 2'), "has format 2"),
        (text.replace("profiles/all.base", "profiles/../../all.base"), "a file in profiles/"),
        (text.replace('"verdict": "regressed"', '"verdict": "unchanged"', 1), "the worst"),
    ]:
        done = report(damaged)
        assert done.returncode == 2 and message in done.stderr

    profile = file.parent / "profiles/all.base.profile"
    profile.unlink()
    profile.symlink_to(repo.path / "main.c")
    assert report(text, "--out", tmp_path / "copy").returncode == 1
    assert os.listdir(tmp_path / "copy/profiles") == ["all.candidate.profile"]


def test_jobs_made_from_the_list_merge_unless_they_overlap_or_one_is_missing(whyslow, project, tmp_path):
    project(SUITE)
    folders = []
    for entry in whyslow.json("list")["benchmarks"]:
        folders.append(tmp_path / entry["name"])
        whyslow("run", *ONE_SAMPLE, "--filter", entry["filter"], "--out", folders[-1])
    assert len(whyslow.json("report", *folders)["benchmarks"]) == len(folders)
    whyslow("report", folders[0])
    assert "both hold" in whyslow("report", folders[0], *folders, status=3).stderr
    assert f"{folders[0].name}: its job's folder is missing" in whyslow("report", *folders[1:], status=3).stdout
