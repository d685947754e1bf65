#!/usr/bin/python3
"""Checks that each part of src/ includes only what it may import.

The parts and their imports are read from the table in docs/architecture.md, so that the page cannot go stale.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PRINTS_OR_EXITS = re.compile(r"std::(cout|cerr|exit)\b|fmt::print\b|\bf?printf\(")
SQL = re.compile(r'"(SELECT|INSERT|UPDATE|DELETE|PRAGMA) |sqlite3')
GITHUB = re.compile(r'"(GITHUB_[A-Z_]+|x-github-[a-z]+|x-hub-[a-z0-9-]+)"|"/repos/')
READS_JSON = re.compile(r"[jJ]son::parse|simdjson::")
# What only one folder may do.
MONOPOLIES = {
    "cli": (PRINTS_OR_EXITS, "prints or exits"),
    "store": (SQL, "speaks SQL"),
    "forge": (GITHUB, "knows GitHub's names"),
    "base": (READS_JSON, "parses JSON"),
}
NAME = re.compile(r"`([\w/]+)`")


def named_imports(page: Path) -> dict[str, set[str]]:
    rows = re.findall(r"^\| (`[^|]+`) \|[^|]*\|([^|]*)\|$", page.read_text(), re.MULTILINE)
    return {part: set(NAME.findall(imports)) for parts, imports in rows for part in NAME.findall(parts)}


def allowed_imports(named: dict[str, set[str]]) -> dict[str, set[str]]:
    """An import brings along what it imports itself."""
    allowed: dict[str, set[str]] = {}
    for part in TopologicalSorter(named).static_order():
        allowed[part] = {part, "base"}.union(*(allowed[other] for other in named[part]))
    return allowed


def part_of(path: str, parts: dict[str, set[str]]) -> str | None:
    """The longest name that is the file itself, without its ending, or a folder above it."""
    stem = Path(path).with_suffix("")
    return next((str(name) for name in (stem, *stem.parents) if str(name) in parts), None)


def problems(root: Path) -> Iterator[str]:
    try:
        allowed = allowed_imports(named_imports(root / "docs/architecture.md"))
    except (CycleError, KeyError) as error:
        yield f"docs/architecture.md: the imports go in a circle, or name a part that has no row: {error}"
        return
    for file in sorted([*root.glob("src/*/**/*.h"), *root.glob("src/*/**/*.cpp")]):
        name = file.relative_to(root)
        part = part_of(str(file.relative_to(root / "src")), allowed)
        if part is None:
            yield f"{name}: docs/architecture.md gives `{name.parts[1]}` no row"
            continue
        is_test = file.name.endswith("_test.cpp")
        # A test may go through the front door of its folder.
        may = allowed[part] | (allowed.get(name.parts[1], set()) if is_test else set())
        for number, line in enumerate(file.read_text().splitlines(), 1):
            include = re.match(r'#include "([^"]+/[^"]+)"', line)
            if include and include[1].startswith("tests/"):
                if not is_test:
                    yield f"{name}:{number}: only tests may include from tests/"
            elif include and (other := part_of(include[1], allowed)) not in may:
                yield f"{name}:{number}: `{part}` may not depend on `{other or include[1]}`"
            for owner, (pattern, deed) in MONOPOLIES.items():
                if name.parts[1] != owner and not is_test and pattern.search(line):
                    yield f"{name}:{number}: only `{owner}` {deed}"
    for file in sorted(root.glob("engine/core/*")):
        if re.search(r'#include "translator/', file.read_text()):
            yield f"{file.relative_to(root)}: the engine's core may reach its host only through core/host.h"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent
    found = list(problems(root))
    print("\n".join(found) or "layers: in order")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
