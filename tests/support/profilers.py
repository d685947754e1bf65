"""Profiles of one program, as whyslow, callgrind and cachegrind write them."""

import subprocess
from pathlib import Path
from typing import Any

# Callgrind counts `rep movsb` by the byte, so totals compare only while glibc keeps to its loops.
WITHOUT_REP = "GLIBC_TUNABLES=glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff"


def outside_the_loader(by_object: dict[str, Any]) -> int:
    """What compares with callgrind's: Valgrind has the loader load one more library, and no vDSO."""
    return sum(row["self"] for row in by_object["rows"] if "ld-linux" not in row["name"])


def profile_with(tool: str, whyslow: Path, program: Path) -> Path:
    output = program.with_name(f"{program.name}.{tool}")
    command: list[str | Path] = ["valgrind", f"--tool={tool}", "--cache-sim=no", f"--{tool}-out-file={output}"]
    if tool == "whyslow":
        command = [whyslow, "record", "-o", output, "--"]
    subprocess.run([*command, f"./{program.name}"], cwd=program.parent, check=True, capture_output=True)
    return output
