"""`compare` and `run` in a git repository."""

import json
import shlex
import shutil

import pytest
from support.driver import run
from support.repository import Repository, result, standard_files

QUICK = ["--no-recheck", "--measure", "instructions"]


def test_finds_the_function_and_line_and_leaves_the_repository_alone(whyslow, repo):
    repo.edit("main.c", "    sink ^= i * 3;\n", "    sink ^= i * 3,\n    sink += i / 7 + sink % 13;\n")
    repo.edit("main.c", "volatile long sink;", "// A comment that moves every line.\nvolatile long sink;")
    repo.git("add", "main.c")
    before = repo.contents()
    report = whyslow.json("compare", status=1)
    assert repo.contents() == before

    found = result(report)
    (row,) = found["diff"]["rows"]
    assert (report["verdict"], found["limit"]) == ("regressed", 0.002)
    assert (row["name"], row["file"], row["line"], row["touched"]) == ("validate", "main.c", 15, True)
    assert row["delta"] == found["candidate"] - found["base"] > 10000
    assert found["change"] == row["delta"] / found["base"]

    text = whyslow(*shlex.split(found["reproduce"])[1:], status=1).stdout
    assert "x all" in text and "main.c:15  (changed in this diff)" in text and "main > validate" in text


def test_an_unchanged_program_gives_the_same_count(whyslow, repo):
    repo.write({"README": "Words.\n"})
    report = whyslow.json("compare")
    assert report["verdict"] == "unchanged"
    assert all(r["base"] == r["candidate"] and r["diff"]["rows"] == [] for r in report["results"])


def test_the_base_is_the_merge_base(whyslow, repo):
    fork = repo.git("rev-parse", "HEAD")
    repo.slow_down()
    slow = repo.commit()
    repo.git("switch", "--quiet", "-c", "topic", fork)
    repo.commit()
    assert whyslow.json("compare", *QUICK)["base"]["commit"] == fork
    assert whyslow.json("compare", slow, "topic", *QUICK)["verdict"] == "improved"


def test_untracked_files_and_inputs_are_there_but_stale_programs_are_not(whyslow, repo):
    repo.write({".gitignore": "data/\n", "Makefile": "app: main.c\n\tcc -O1 -g -o app main.c\n", "data/in put": "x"})
    repo.write({"whyslow.toml": 'build = "make"\ninputs = ["data/in*"]\n[[benchmark]]\nname = "all"\nrun = "./app"\n'})
    repo.append("whyslow.toml", "setup = \"test -f 'data/in put'\"\n")
    repo.commit()
    run("make", cwd=repo.path)
    repo.write({"new.h": "#define SIZE 30000\n"})
    repo.edit("main.c", "size.h", "new.h")
    assert result(whyslow.json("compare", *QUICK, status=1))["diff"]["rows"][0]["name"] == "validate"


def test_only_a_side_that_changed_is_built_again(whyslow, repo, tmp_path):
    log = tmp_path / "compiled"
    repo.write({"Makefile": f"app: main.o\n\tcc -o app main.o\nmain.o: main.c\n\tcc -O1 -g -c main.c; echo >> {log}\n"})
    repo.edit("whyslow.toml", "cc -O1 -g -o app main.c", "make")
    repo.commit()

    def compilations(status):
        log.write_text("")
        whyslow("compare", *QUICK, status=status)
        return len(log.read_text())

    assert compilations(0) == 2
    assert compilations(0) == 0
    repo.slow_down()  # In a header that the Makefile does not know of.
    assert compilations(1) == 1


@pytest.mark.parametrize("source", ["a tracked file", "an input", "a variable"])
def test_a_change_that_make_misses_is_built(whyslow, repo, source):
    repo.write({"Makefile": "app:\n\tcc -g $(shell cat flags) $(MORE) -o app main.c\n", "flags": "-O1"})
    repo.edit("whyslow.toml", 'build = "cc -O1 -g -o app main.c"', 'build = "make"\ninputs = ["flags"]')
    repo.write({".gitignore": "flags\n" if source == "an input" else ""})
    repo.commit()
    before = result(whyslow.json("run", "--measure", "instructions"))["candidate"]
    env = {"MORE": "-O0"} if source == "a variable" else {}
    repo.write({"flags": "-O1" if env else "-O0"})
    assert result(whyslow.json("run", "--measure", "instructions", env=env))["candidate"] > 1.1 * before


def test_a_folder_of_inputs_leaves_each_side_its_own_sources(whyslow, repo):
    repo.write(
        {"bench/size.h": "#define SIZE 10000\n", "bench/old.h": "", "bench/big.dat": "x", ".gitignore": "*.dat\n"}
    )
    repo.edit("main.c", '"size.h"', '"bench/size.h"\n#include "bench/old.h"')
    repo.edit("whyslow.toml", "build =", 'inputs = ["bench"]\nbuild =')
    repo.append("whyslow.toml", 'setup = "test -f bench/big.dat"\n')
    repo.commit()
    repo.edit("bench/size.h", "10000", "20000")
    repo.edit("main.c", '#include "bench/old.h"', "")
    (repo.path / "bench/old.h").unlink()
    assert result(whyslow.json("compare", *QUICK, status=1))["diff"]["rows"][0]["name"] == "validate"


def test_links_to_a_folder_that_holds_them_stay_links(whyslow, repo):
    config = 'inputs = ["data"]\n[[benchmark]]\nname = "all"\nrun = "cat data/here/up/data/here/a.txt"\n'
    repo.write({"data/a.txt": "x", ".gitignore": "/data\n", "whyslow.toml": config})
    (repo.path / "data/here").symlink_to(".")
    (repo.path / "data/up").symlink_to("..")
    repo.commit()
    assert result(whyslow.json("compare", *QUICK))["base"]


def test_submodules_come_from_the_work_tree_or_from_their_url(whyslow, repo, tmp_path):
    library = Repository(tmp_path / "library", {"size.h": "#define SIZE 10000\n"})
    repo.git("submodule", "--quiet", "add", "../library", "lib")
    repo.write({"size.h": '#include "lib/size.h"\n'})
    repo.commit()
    repo.write({"lib/size.h": "#define SIZE 20000\n"})
    whyslow("compare", *QUICK, status=1)

    library.slow_down()
    repo.git("update-index", "--cacheinfo", f"160000,{library.commit()},lib")
    repo.git("commit", "--quiet", "-m", "Update the library")
    repo.git("clone", "--quiet", ".", tmp_path / "clone")
    whyslow("compare", "HEAD~", "HEAD", *QUICK, cwd=tmp_path / "clone", status=1)


def test_a_project_in_a_subfolder_whose_build_asks_git(whyslow, tmp_path):
    files = {f"tools/app/{name}": text for name, text in standard_files().items()}
    repo = Repository(tmp_path / "outer", files | {"tools/app/docs/README": ""})
    repo.edit("tools/app/whyslow.toml", "cc ", "git describe --tags && cc ")
    repo.commit()
    repo.git("tag", "v1")
    repo.write({"tools/app/size.h": "#define SIZE 20000\n"})
    report = whyslow.json("compare", "v1", *QUICK, cwd=repo.path / "tools/app/docs", status=1)
    assert result(report)["diff"]["rows"][0]["file"] == "tools/app/main.c"


def test_benchmarks_with_their_own_builds_do_not_see_each_others(whyslow, repo):
    repo.append("whyslow.toml", '[[benchmark]]\nname = "slow"\nbuild = "cc -O0 -g -o app main.c"\nrun = "./app"\n')
    report = whyslow.json("run", "--measure", "instructions")
    assert result(report, "slow")["candidate"] > 1.1 * result(report, "all")["candidate"]


def test_out_saves_results_and_profiles_that_stand_alone(whyslow, repo, tmp_path):
    repo.edit("whyslow.toml", '"all"', '"../all"')
    repo.commit()
    repo.slow_down()
    out = tmp_path / "out"
    report = whyslow.json("compare", *QUICK, "--out", out, status=1)
    assert json.loads((out / "results.json").read_text())["results"] == report["results"]
    shutil.rmtree(tmp_path / "whyslow-cache")
    found = result(report, "../all")
    saved = whyslow.json("diff", out / found["base_profile"], out / found["candidate_profile"])
    assert saved["rows"] == found["diff"]["rows"]
    assert (out / found["base_profile"]).parent == out / "profiles"


def test_a_rust_project_from_init(whyslow, tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_BUILD_BUILD_DIR", str(tmp_path / "shared"))  # It must not make the sides one.
    source = (
        "#[inline(never)]\nfn checksum(n: u64) -> u64 {\n    let mut x = 1u64;\n"
        "    for i in 0..n {\n        x = x.wrapping_mul(31) ^ (x >> 7) ^ i;\n    }\n    x\n}\n"
        'fn main() {\n    println!("{}", checksum(50_000 * std::env::args().count() as u64));\n}\n'
    )
    manifest = '[package]\nname = "tool"\nversion = "0.1.0"\nedition = "2021"\n'
    repo = Repository(tmp_path / "tool", {"Cargo.toml": manifest, "src/main.rs": source})
    whyslow.cwd = repo.path
    whyslow("init")
    assert "already exists" in whyslow("init", status=2).stderr
    repo.edit("src/main.rs", "50_000", "60_000")
    report = whyslow.json("compare", "HEAD", *QUICK, env={"CARGO_TARGET_DIR": str(tmp_path / "shared")}, status=1)
    row = result(report, "tool")["diff"]["rows"][0]
    assert (row["name"], row["file"], row["line"]) == ("tool::checksum", "src/main.rs", 5)


@pytest.mark.parametrize("pattern", ["data/corpus", "data/corpus/", "data/", "data/corpus/big.txt"])
def test_an_input_is_never_written_through_a_link_that_the_base_tracks(whyslow, repo, tmp_path, pattern):
    elsewhere = tmp_path / "elsewhere/corpus"
    elsewhere.mkdir(parents=True)
    theirs = {"big.txt": "the only copy", "notes.txt": "my notes"}
    for name, text in theirs.items():
        (elsewhere / name).write_text(text)
    (repo.path / "data").symlink_to(elsewhere.parent)
    repo.commit()
    repo.git("rm", "--quiet", "data")
    config = f'inputs = ["{pattern}"]\n[[benchmark]]\nname = "all"\nrun = "grep -q sample data/corpus/big.txt"\n'
    repo.write({"data/corpus/big.txt": "a sample", ".gitignore": "/data\n", "whyslow.toml": config})
    assert result(whyslow.json("compare", "--measure", "instructions"))["base"]
    assert {file.name: file.read_text() for file in elsewhere.iterdir()} == theirs
