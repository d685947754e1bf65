#!/usr/bin/python3
"""Runs clang-tidy on the given C and C++ files.

Most of clang-tidy's time goes to library headers, so the files of many CMake targets are checked as
one translation unit. Files that CMake does not build (examples, and programs that tests compile)
are checked one by one with plain flags.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# `make test` compiles the tests only there.
SANITIZED_BUILD = ROOT / "build-sanitize"
LOWER_LAYERS = {
    "base",
    "sys",
    "profile",
    "names",
    "stats",
    "symbols",
    "formats",
    "runtimes",
    "analysis",
    "diff",
    "measure",
}
CLANG_FLAGS = [
    "-Wno-unknown-warning-option",
    # libstdc++ 12 trips this itself, in stable_sort. The compiler checks our own uses.
    "-Wno-deprecated-declarations",
    # At full depth the static analyser takes several times as long as all else together.
    *("-Xclang", "-analyzer-config", "-Xclang", "mode=shallow,max-nodes=2000"),
]


@dataclass
class Unit:
    flags: list[str]
    sources: list[Path] = field(default_factory=list)


def sources_of(file: Path) -> list[Path]:
    """The project's files behind one entry of the compilation database."""
    if "Unity" not in file.parts:
        return [file]
    return [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]


def flags_of(command: str) -> list[str]:
    """One word each, so that those of several targets can be joined."""
    words = shlex.split(command.replace(" -isystem ", " -isystem"))
    return [word for word in words[1 : words.index("-o")] if word != "-Werror"]


def unit_name(target: str, source: Path) -> str:
    """Each folder has a namespace of its own, so folders can share a unit. Two keep two processors busy."""
    if source.name.endswith("_test.cpp") and source.is_relative_to(ROOT / "src"):
        return "unit_tests.cpp"
    if source.name == "main.cpp" or not source.is_relative_to(ROOT / "src"):
        return target + source.suffix
    return "lower_layers.cpp" if source.relative_to(ROOT / "src").parts[0] in LOWER_LAYERS else "upper_layers.cpp"


def plain_flags(file: Path) -> list[str]:
    standard = "-std=gnu17" if file.suffix == ".c" else "-std=gnu++20"
    return [standard, f"-I{ROOT / 'include'}", f"-I{file.parent}"]


def units_for(wanted: set[Path]) -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    unbuilt = set(wanted)
    databases = [folder / "compile_commands.json" for folder in (BUILD, SANITIZED_BUILD) if folder.is_dir()]
    for entry in (entry for database in databases for entry in json.loads(database.read_text())):
        target = re.findall(r"CMakeFiles/([^/]+)\.dir/", entry["command"])[-1]
        for source in sources_of(Path(entry["file"])):
            if source in unbuilt:
                unbuilt.remove(source)
                unit = units.setdefault(unit_name(target, source), Unit([]))
                unit.flags += [flag for flag in flags_of(entry["command"]) if flag not in unit.flags]
                unit.sources.append(source)
    for source in sorted(unbuilt):
        units[str(source)] = Unit(plain_flags(source), [source])
    return units


def nearest_configuration(file: Path) -> Path:
    return next(d / ".clang-tidy" for d in file.parents if (d / ".clang-tidy").exists())


def check(name: str, unit: Unit) -> bool:
    first = unit.sources[0]
    command = ["clang-tidy-19", "--quiet", f"--config-file={nearest_configuration(first)}"]
    main_file = first
    if len(unit.sources) > 1:
        # The static analyser follows included sources only from a file with this name.
        main_file = BUILD / "tidy" / f"UnifiedSource-{name}"
        main_file.parent.mkdir(exist_ok=True)
        main_file.write_text("".join(f'#include "{s}"  // NOLINT\n' for s in unit.sources))
    if first.name.endswith("_test.cpp"):
        # It spends minutes inside GoogleTest's macros.
        command.append("--checks=-clang-analyzer-*")
    command += [str(main_file), "--", *unit.flags, *CLANG_FLAGS]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(f"clang-tidy: {name}\n{result.stdout or result.stderr}", flush=True)
    return result.returncode == 0


def main() -> int:
    wanted = {Path(name).resolve() for name in sys.argv[1:] if name.endswith((".c", ".cpp"))}
    units = sorted(units_for(wanted).items(), key=lambda item: -len(item[1].sources))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(lambda item: check(*item), units))
    print(f"clang-tidy: {len(wanted)} files in {len(units)} units, {passed.count(False)} with findings")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
