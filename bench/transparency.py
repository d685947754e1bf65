#!/usr/bin/python3
"""Runs modules of CPython's own test suite natively and counted, and compares the outcome of each test.

It takes about a quarter of an hour. None of these modules talks to another machine. Needs the group `test` of packages.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

MODULES = [
    "bytes",
    "bz2",
    "capi",
    "cmd_line",
    "coroutines",
    "ctypes",
    "decimal",
    "dict",
    "eintr",
    "epoll",
    "exceptions",
    "faulthandler",
    "fcntl",
    "float",
    "fork1",
    "gc",
    "generators",
    "hashlib",
    "io",
    "itertools",
    "json",
    "list",
    "long",
    "lzma",
    "math",
    "mmap",
    "os",
    "pickle",
    "poll",
    "posix",
    "pty",
    "queue",
    "re",
    "resource",
    "select",
    "selectors",
    "set",
    "shutil",
    "signal",
    "sqlite3",
    "struct",
    "subprocess",
    "sys",
    "tempfile",
    "thread",
    "threading",
    "threadsignals",
    "time",
    "unicode",
    "wait4",
    "zlib",
]


def outcome(prefix: list[str], module: str) -> tuple[int, set[str], str]:
    """How many tests ran, those that failed, and whyslow's error if it had one."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*prefix, "/usr/bin/python3", "-m", "test", "--timeout", "600", "-v", f"test_{module}"]
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    said = (done.stdout + done.stderr).decode(errors="replace")
    ran = sum(map(int, re.findall(r"(?m)^Ran (\d+) test", said)))
    errors = re.findall(r"(?m)^error: (.*)", said)
    return ran, set(re.findall(r"(?m)^(?:FAIL|ERROR): (\S+)", said)), errors[-1] if errors else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=MODULES, metavar="MODULE")
    parser.add_argument("--whyslow", type=Path, default=Path(__file__).resolve().parents[1] / "build/whyslow")
    arguments = parser.parse_args()
    total, different = 0, 0
    for module in arguments.modules:
        ran, failed, _ = outcome(["env", "-i", "PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"], module)
        counted, failed_counted, error = outcome(
            [str(arguments.whyslow.resolve()), "record", "-o", "out", "--"], module
        )
        total += ran
        different += abs(ran - counted) + len(failed ^ failed_counted)
        print(f"{module:14}{counted:5} of {ran:5}  {' '.join(sorted(failed ^ failed_counted))}  {error}", flush=True)
    print(f"{total:,} tests, of which {different} ended otherwise when counted")
    return 1 if different or not total else 0


if __name__ == "__main__":
    sys.exit(main())
