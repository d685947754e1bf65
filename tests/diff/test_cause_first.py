"""The one real regression ranks first, whatever else was renamed, moved or inlined."""

from pathlib import Path

import pytest
from support.driver import PROGRAM, run
from support.profilers import profile_with
from support.refactorings import BASE, REFACTORINGS

RENAMES = Path(__file__).parent / "renames"
RUSTC = ["rustc", "-O", "-g", "--crate-name", "app", "main.rs"]
# Valgrind 3.19 cannot read clang's DWARF 5.
COMPILERS = {
    "g++": ("cpp", ["g++", "-O2", "-g", "main.cpp", "-x", "c", "lib.c"]),
    "clang++": ("cpp", ["clang++", "-O2", "-gdwarf-4", "main.cpp", "-x", "c", "lib.c"]),
    "rustc": ("rust", RUSTC),
    "rustc v0": ("rust", [*RUSTC, "-C", "symbol-mangling-version=v0"]),
}


def movement(rows):
    return sum(abs(row["delta"]) for row in rows)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_renames(whyslow, tmp_path, compiler):
    language, command = COMPILERS[compiler]
    for side, program in (("base", "a"), ("candidate", "b")):
        run(*command, "-o", tmp_path / program, cwd=RENAMES / language / side)
    for tool in ("whyslow", "callgrind", "cachegrind"):
        profiles = [profile_with(tool, PROGRAM, tmp_path / program) for program in "ab"]
        report = whyslow.json("diff", *profiles)
        first, *others = report["rows"]
        assert first["name"].endswith("validate"), tool
        assert sum(row["delta"] for row in report["rows"]) == report["delta"]
        assert all(row["reason"] for row in report["rows"])
        assert movement(others) < (0.01 if tool == "whyslow" else 0.02) * first["delta"], tool
        backwards = whyslow.json("diff", *reversed(profiles))["rows"]
        assert sorted((r["base"], r["candidate"]) for r in report["rows"]) == sorted(
            (r["candidate"], r["base"]) for r in backwards
        )
        assert whyslow.json("diff", profiles[0], profiles[0])["rows"] == []
        assert movement(whyslow.json("diff", "--raw", *profiles)["rows"]) > 20 * first["delta"]


def build_and_record(folder, source, *flags):
    folder.mkdir(exist_ok=True)
    (folder / "main.cpp").write_text(source)
    run("g++", "-O2", "-g", *flags, "main.cpp", "-o", "app", cwd=folder)
    return profile_with("whyslow", PROGRAM, folder / "app")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return build_and_record(tmp_path_factory.mktemp("base") / "a", BASE)


@pytest.mark.parametrize("name", REFACTORINGS)
def test_refactorings(whyslow, tmp_path, base, name):
    case = REFACTORINGS[name]
    rows = whyslow.json("diff", base, build_and_record(tmp_path / "b", case.candidate()))["rows"]
    first, *others = [row for row in rows if row["delta"] > 0]
    assert case.cause[0] in first["name"] and first["match"] != "added"
    assert all(row["delta"] < first["delta"] / 2 for row in others)
    # Inlining can bring a real saving, but what only moved must be gone.
    assert all(row["match"] == "inlined" and -row["delta"] < row["base"] / 5 for row in rows if row["delta"] < -2000)


def test_unnamed_functions_of_a_stripped_program_pair_by_their_code(whyslow, tmp_path):
    shifted = REFACTORINGS["extract a function"].candidate()
    named = whyslow.json("diff", build_and_record(tmp_path / "a", BASE), build_and_record(tmp_path / "b", shifted))
    profiles = build_and_record(tmp_path / "a", BASE, "-s"), build_and_record(tmp_path / "b", shifted, "-s")
    first, *others = whyslow.json("diff", *profiles)["rows"]
    assert first["name"].startswith("app+0x") and first["delta"] == named["rows"][0]["delta"]
    assert movement(others) < 0.1 * first["delta"]


def test_an_unrelated_function_in_the_same_place_is_not_a_rename(whyslow, tmp_path, base):
    body = BASE[BASE.index("APART u64 escape") : BASE.index("APART u64 encode")]
    other = """APART u64 weigh(u64 x) {
  double w = x % 97;
  for (int i = size; i > 0; i--) w = w / 3 + 1.5;
  return w;
}
"""
    source = BASE.replace(body, other).replace("escape(", "weigh(")
    rows = whyslow.json("diff", base, build_and_record(tmp_path / "b", source))["rows"]
    assert {row["name"]: row["match"] for row in rows[:2]} == {"escape": "removed", "weigh": "added"}


def test_folded_code_keeps_its_row_under_another_alias(whyslow, tmp_path):
    twin = 'APART u64 quote(u64 x) __attribute__((alias("_Z6escapem")));\nAPART u64 encode'
    copy = BASE[BASE.index("APART u64 escape") : BASE.index("APART u64 encode")].replace("escape", "quote")
    calls = BASE.replace("escape(x) + 1", "escape(quote(x)) + 1")
    apart = build_and_record(
        tmp_path / "a", calls.replace("APART u64 encode", copy + "APART u64 encode"), "-fno-ipa-icf"
    )
    folded = build_and_record(tmp_path / "b", calls.replace("APART u64 encode", twin))
    rows = whyslow.json("diff", apart, folded)["rows"]
    assert movement(rows) < 1000 and any("names for the same code" in row["reason"] for row in rows)


def test_a_namesake_in_another_file_with_other_code_is_another_function(whyslow, tmp_path):
    bodies = {"hash": "x = (x << 5) ^ (x >> 3) ^ i", "scale": "x = (long)(x / 3.5 + 1.5 * i)"}
    profiles = []
    for name, body in bodies.items():
        step = (
            f"static __attribute__((noinline)) long step(long x) {{ for (int i = 0; i < 9000; i++) {body}; return x; }}"
        )
        (tmp_path / f"{name}.c").write_text(f"{step}\nint main(int argc, char **argv) {{ return step(argc) == 1; }}\n")
        run("cc", "-O1", "-g", f"{name}.c", "-o", "app", cwd=tmp_path)
        profiles.append(profile_with("whyslow", PROGRAM, tmp_path / "app").rename(tmp_path / name))
    rows = whyslow.json("diff", *profiles)["rows"]
    assert {(row["file"], row["match"]) for row in rows if row["name"] == "step"} == {
        ("hash.c", "removed"),
        ("scale.c", "added"),
    }
