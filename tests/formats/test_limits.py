"""The input limits of docs/limits.md. Every command runs under a cap on memory, as in a small container."""

import gzip
import json
import resource
import struct

import pytest
from support.driver import row
from support.perf_data import Recording, words

MEMORY = 512 << 20
LARGEST = 2**63 - 1


@pytest.fixture
def capped(whyslow, tmp_path):
    """Runs a command in a folder that holds the given files."""

    def run(command, files, status=0):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return whyslow(
            *command.split(),
            status=status,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
        )

    return run


def zstd_run(head, byte, mebibytes, window_bits=17):
    """One frame: the head, and then the byte again and again."""
    block = 128 << 10
    start = b"\x28\xb5\x2f\xfd\0" + bytes([(window_bits - 10) << 3]) + (len(head) << 3).to_bytes(3, "little") + head
    return start + ((block << 3 | 2).to_bytes(3, "little") + byte) * ((mebibytes << 20) // block) + b"\1\0\0"


def blank_lines(size):
    return gzip.compress(b" " * (size - 1) + b"\n")


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def pprof(samples, inlined=1):
    """Each sample is a list of locations, 1 or 2, and a count. Each location has a function of its own."""
    data = field(1, field(1, 1)) + b"".join(field(6, text) for text in (b"", b"samples", b"a", b"b"))
    for id in (1, 2):
        data += field(5, field(1, id) + field(2, id + 1)) + field(4, field(1, id) + field(4, field(1, id)) * inlined)
    return data + b"".join(field(2, field(1, bytes(stack)) + field(2, count)) for stack, count in samples)


def nested(depth):
    return "[" * depth + "]" * depth


def stack(depth):
    return ";".join("ab"[level % 2] for level in range(depth)) + " 1\n"


SHOW = "show in"
LIST = "list --config in"
MERGE = "history --db history.db --merge in"
EXPANDS = "expands more than 1,000 times"
REFUSALS = {
    "gzip bomb": (SHOW, lambda: gzip.compress(b"a;b 1\n") + blank_lines(4 << 20) * 1000, EXPANDS),
    "zstd bomb": (SHOW, lambda: zstd_run(b'{"stackTable":', b" ", 100_000), EXPANDS),
    "bomb in a bomb": (SHOW, lambda: gzip.compress(gzip.compress(b"a;b 1\n") + blank_lines(1 << 16) * 10**5), EXPANDS),
    "bomb in a native profile": (SHOW, lambda: b"\x89whyslow\r\n\1" + zstd_run(b"", b"\0", 100_000), EXPANDS),
    "zstd window": (SHOW, lambda: zstd_run(b"a;b 1", b"\n", 1, window_bits=28), "window of more than 128 MiB"),
    "endless line": ("show /dev/zero", bytes, "longer than the limit of 64 MiB"),
    "endless line of history": (MERGE, lambda: zstd_run(b"", b"a", 200), "longer than 64 MiB"),
    "endless configuration": ("list --config /dev/zero", bytes, "larger than the limit of 4 MiB"),
    "deep profile": (SHOW, lambda: f'{{"stackTable": {nested(10**5)}}}', "nested more than 1024 deep"),
    "deep results": ("diff in in", lambda: f'{{"context": 1, "benchmarks": {nested(10**5)}}}', "more than 1024 deep"),
    "deep history": (MERGE, lambda: nested(10**7), "not a JSON object"),
    "deep limits": (
        "compare --limits in --exec true true",
        lambda: f'{{"warnings": {nested(10**6)}, "limits": 1}}',
        "not a file of limits",
    ),
    "deep TOML value": (LIST, lambda: f"a = {nested(10**5)}", "depth of 256"),
    "deep TOML key": (LIST, lambda: "a . 'b'.\"c\"." * 10**5 + "a = 1", "more than 64 dotted parts"),
    "deep folded stack": (SHOW, lambda: stack(10**6 + 1), "more than 1,000,000 frames"),
    "deep pprof stack": (SHOW, lambda: pprof([([1] * 10**5, 1)], inlined=1000), "more than 1,000,000 frames"),
    "inlined frames": (SHOW, lambda: pprof([([1], 1)], inlined=1025), "more than 1024 lines"),
    "events": (SHOW, lambda: f"events: {' '.join(f'E{n}' for n in range(129))}\nfn=a\n1 1\n", "more than 128 events"),
    "matrix": (
        LIST,
        lambda: '[[benchmark]]\nname = "a"\nrun = "a"\n' + "".join(f"matrix.k{n} = [1, 2]\n" for n in range(60)),
        "more than 10000 combinations",
    ),
    "declared stack": (SHOW, lambda: Recording().event().record(9, words(1, 0, 0, 0, 1, 2**60)).data, "shorter than"),
    "declared section": (SHOW, lambda: b"PERFILE2" + words(104, 144, 104, 2**60, 104, 8, *[0] * 7), "cut off"),
    "declared slabs": (SHOW, lambda: b"\xdc\xdfJSLB\1\0" + struct.pack("<III", 1, 2**32 - 1, 0), "is damaged"),
    "within the limits, but not the cap": (
        SHOW,
        lambda: zstd_run(b'{"stackTable":', b" ", 200) + zstd_run(b"", b"}", 1),
        "in does not fit in the memory",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_what_is_beyond_a_limit_is_refused_briefly(capped, case):
    command, contents, cause = REFUSALS[case]
    message = capped(command, {"in": contents()}, status=2).stderr
    assert cause in message
    assert len(message) < 1000


def test_a_deep_result_folder_is_refused(capped):
    assert "nested more than 1024 deep" in capped("report out", {"out/results.json": nested(10**7)}, status=2).stderr


def test_a_file_that_is_too_large_to_hold_is_refused_unread(capped, tmp_path):
    with (tmp_path / "in").open("wb") as file:
        file.write(b'{"stackTable":')
        file.truncate(2**30 + 1)
    assert "more than 1 GiB" in capped(SHOW, {}, status=2).stderr


@pytest.mark.parametrize(
    "command",
    ["show in --tree", "show in --inverted --format markdown", "diff in other --tree", "export in --to pprof"],
)
def test_a_stack_deeper_than_any_real_one_can_be_used(capped, tmp_path, command):
    capped(f"{command} -o out", {"in": stack(50_000), "other": stack(50_001)})
    assert 0 < (tmp_path / "out").stat().st_size < 20 << 20


def firefox(a, b):
    thread = {
        "stringArray": ["a", "b"],
        "funcTable": {"name": [0, 1]},
        "frameTable": {"func": [0, 1]},
        "stackTable": {"frame": [0, 1], "prefix": [None, None]},
        "samples": {"stack": [0, 1], "weight": [a, b]},
    }
    return json.dumps({"meta": {"preprocessedProfileVersion": 55}, "threads": [thread]})


def perf_data(a, b):
    recording = Recording().event().map("/absent/a", 0x1000, 0x1000).map("/absent/b", 0x2000, 0x1000)
    return recording.sample(0x1000, period=a).sample(0x2000, period=b).data


RULE = "-" * 80
# Each makes a profile of two functions with these costs.
FORMATS = {
    "callgrind": lambda a, b: f"events: Ir\nfn=a\n1 {a}\nfn=b\n2 {b}\n",
    "annotate": lambda a, b: (
        f"{RULE}\nIr\n{RULE}\n{a + b:,}  PROGRAM TOTALS\n\n"
        f"{RULE}\nIr  file:function\n{RULE}\n{a:,}  x.c:a\n{b:,}  x.c:b\n"
    ),
    "folded": lambda a, b: f"main;a {a}\nmain;b {b}\n",
    "perf script": lambda a, b: "".join(
        f"app 7 1.000001: {cost:10} cycles:\n\t10 {name} (/app)\n\n" for name, cost in (("a", a), ("b", b))
    ),
    "perf report": lambda a, b: (
        f"# Samples: 2 of event 'cycles'\n# Event count (approx.): {a + b}\n# Overhead  Period  Symbol\n"
        f"{a / (a + b):.2%}  {a}  [.] a\n{b / (a + b):.2%}  {b}  [.] b\n"
    ),
    "perf.data": perf_data,
    "pprof": lambda a, b: pprof([([1], a), ([2], b)]),
    "firefox": firefox,
}


@pytest.mark.parametrize("format", FORMATS)
def test_the_largest_total_is_exact_in_tables_diffs_and_exports(capped, format):
    files = {"large": FORMATS[format](LARGEST - 1000, 1000), "small": FORMATS[format](3, 5)}
    table = json.loads(capped("show large --format json", files).stdout)
    assert (table["total"], table["rows"][0]["self"]) == (LARGEST, LARGEST - 1000)
    assert "100.00%" in capped("show large", {}).stdout

    diff = json.loads(capped("diff large small --format json", {}).stdout)
    assert diff["delta"] == sum(row["delta"] for row in diff["rows"]) == 8 - LARGEST
    assert "-100.00%" in capped("diff large small", {}).stdout

    for target in ("pprof", "callgrind", "folded", "firefox"):
        capped(f"export large --to {target} --event {table['event']} -o out", {})
        assert json.loads(capped("show out --format json", {}).stdout)["total"] == LARGEST
    assert "does not fit" in capped("export large small --to pprof -o out", {}, status=2).stderr


@pytest.mark.parametrize("format", FORMATS)
def test_a_larger_total_is_refused(capped, format):
    # pprof's numbers are signed, so it cannot hold the larger ones.
    for costs in [(LARGEST, 1)] + ([] if format == "pprof" else [(2**63, 1), (2**64 - 1, 2)]):
        capped(SHOW, {"in": FORMATS[format](*costs)}, status=2)


def test_a_difference_that_does_not_fit_is_refused(capped):
    files = {"low": FORMATS["callgrind"](-LARGEST, 0), "high": FORMATS["callgrind"](LARGEST, 0)}
    assert "does not fit" in capped("diff low high", files, status=2).stderr


def test_result_files_say_when_they_round_and_refuse_what_does_not_fit(capped):
    files = {"base": f"a,{2**62}\nb,{2**62}\n", "candidate": f"a,{2**62 + 2**61}\nb,{2**62}\n"}
    diff = json.loads(capped("diff base candidate --format json", files).stdout)
    assert row(diff, "a")["delta"] == 2**61
    assert (diff["base_total"], diff["candidate_total"]) == (2**63, 2**63 + 2**61)
    assert "only the first 15 digits" in diff["warnings"][0]
    assert "+50.00%" in capped("diff base candidate", {}).stdout
    assert "2^63" in capped("diff base huge", {"huge": f"a,{2**63}\nb,1\n"}, status=2).stderr
