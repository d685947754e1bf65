"""Profiles of one program, as whyslow, callgrind and cachegrind write them."""

import subprocess
from pathlib import Path

# Callgrind counts `rep movsb` by the byte, so totals compare only while glibc keeps to its loops.
WITHOUT_REP = "GLIBC_TUNABLES=glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff"


def profile_with(tool: str, whyslow: Path, program: Path) -> Path:
    output = program.with_name(f"{program.name}.{tool}")
    command: list[str | Path] = ["valgrind", f"--tool={tool}", "--cache-sim=no", f"--{tool}-out-file={output}"]
    if tool == "whyslow":
        command = [whyslow, "record", "-o", output, "--"]
    subprocess.run([*command, f"./{program.name}"], cwd=program.parent, check=True, capture_output=True)
    return output
