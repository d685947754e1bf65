"""Programs that lld and mold linked, with identical code folded, and built with link-time optimisation."""

import shutil

import pytest
from support.driver import row, run
from support.profilers import outside_the_loader

C_FILES = {
    "main.c": """\
#include <stdlib.h>
#include <string.h>

long checksum(const char* text, long size);
long first_twin(long rounds);
long second_twin(long rounds);
char* volatile kept;
volatile long sink, block_size = 24;

int main(int argc, char** argv) {
  for (int i = 0; i < 500; ++i) {
    kept = malloc(block_size);
    memset(kept, 'a' + argc, block_size);
    sink += checksum(kept, block_size);
    free(kept);
  }
  sink += first_twin(sink & 1023) + second_twin(sink & 511);
}
""",
    "sum.c": """\
static volatile long seen;

static long mix(long sum, char letter) { return sum * 31 + letter; }

long checksum(const char* text, long size) {
  long sum = 0;
  for (long i = 0; i < size; ++i) sum = mix(sum, text[i]);
  // SLOWER
  return sum;
}

__attribute__((noinline)) long first_twin(long rounds) { while (rounds-- > 0) seen += rounds; return seen; }
__attribute__((noinline)) long second_twin(long rounds) { while (rounds-- > 0) seen += rounds; return seen; }
""",
}
C_SLOWER = "for (int i = 0; i < 300; ++i) seen = seen + i;"

# Without the standard library, whose link-time optimisation takes ten seconds.
RUST_FILES = {
    "main.rs": """\
#![no_std]
#![no_main]
mod sum;

#[link(name = "c")]
extern "C" {
    fn malloc(size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

static mut SINK: u64 = 24;

#[no_mangle]
unsafe extern "C" fn main() -> i32 {
    let sink = core::ptr::addr_of_mut!(SINK);
    let size = sink.read_volatile() as usize;
    for _ in 0..500 {
        let kept = malloc(size);
        kept.write_bytes(b'b', size);
        kept.write_volatile(b'a');
        sink.write_volatile(sum::checksum(core::slice::from_raw_parts(kept, size)));
        free(kept);
    }
    0
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
""",
    "sum.rs": """\
fn mix(sum: u64, letter: u8) -> u64 {
    sum.wrapping_mul(31).wrapping_add(letter as u64)
}

pub fn checksum(text: &[u8]) -> u64 {
    let mut sum = 0;
    for letter in text { sum = mix(sum, *letter); }
    // SLOWER
    sum
}
""",
}
RUST_SLOWER = "let mut i = 0; while i < 300 { sum = sum.rotate_left(5) ^ (sum >> 3) ^ i; i += 1; }"

FOLDING = "-ffunction-sections -Wl,--icf=all,--gc-sections"
TOOLCHAINS = [
    ("gcc", "ld.lld", f"-fuse-ld=lld {FOLDING}"),
    ("gcc", "mold", f"-fuse-ld=mold {FOLDING}"),
    ("gcc", "mold", "-fuse-ld=mold -flto -Wl,-z,now -no-pie"),
    ("gcc", "ld", "-flto -flto-partition=max"),
    ("clang", "ld.lld", f"-fuse-ld=lld -flto=thin {FOLDING}"),
    ("rustc", "ld", "-C lto -C panic=abort"),
]


def build(folder, compiler, flags, edits):
    folder.mkdir()
    files = RUST_FILES if compiler == "rustc" else C_FILES
    for name, text in files.items():
        for old, new in edits.items():
            text = text.replace(old, new)
        (folder / name).write_text(text)
    sources = ["-O", "main.rs"] if compiler == "rustc" else ["-O2", *files]
    # Older callgrinds cannot read clang's DWARF 5.
    run(compiler, "-gdwarf-4" if compiler == "clang" else "-g", *sources, *flags.split(), "-o", "app", cwd=folder)


@pytest.mark.parametrize(("compiler", "linker", "flags"), TOOLCHAINS)
def test_counts_and_causes_are_right(whyslow, tmp_path, compiler, linker, flags):
    if not (shutil.which(compiler) and shutil.which(linker)):
        pytest.skip(f"{compiler} or {linker} is not installed")
    is_rust = compiler == "rustc"
    for name, edits in {
        "base": {},
        "slow": {"// SLOWER": RUST_SLOWER if is_rust else C_SLOWER},
        "same": {"checksum": "digest", "mix": "blend", "first_twin": "other_twin", "// SLOWER": "\n\n"},
    }.items():
        build(tmp_path / name, compiler, flags, edits)
        whyslow("record", "--measure", "instructions,allocations", "-o", f"{name}.profile", "--", f"{name}/app")

    ours = whyslow.json("show", "base.profile")
    alike = {"callgrind": ["--engine", "callgrind"], "level": ["--cpu", "x86-64-v3"]}
    for name, options in alike.items():
        whyslow("record", *options, "-o", f"{name}.profile", "--", "base/app")
    theirs, levelled = (outside_the_loader(whyslow.json("show", f"{name}.profile", "--by", "object")) for name in alike)
    # What is left is the start-up of the library that Valgrind preloads.
    assert levelled == pytest.approx(theirs, abs=300)
    sizes = whyslow.json("show", "base.profile", "--event", "allocations", "--by", "label:size")
    assert row(sizes, "24")["self"] == 500
    assert not [one for one in ours["rows"] if one["name"].startswith(("[unknown in app", "app+0x"))]
    if not is_rust:
        assert [row(ours, f"{name}@plt")["calls"] for name in ("memset", "free")] == [500, 500]

    cause = whyslow.json("diff", "base.profile", "slow.profile", "--fail-above", "0.2", status=1)["rows"][0]
    assert (cause["name"].split("::")[-1], cause["file"].split("/")[-1], cause["line"]) == (
        "checksum",
        "sum.rs" if is_rust else "sum.c",
        8,
    )
    harmless = whyslow.json("diff", "base.profile", "same.profile", "--fail-above", "0.2")
    assert not [one for one in harmless["rows"] if one["match"] in ("added", "removed")]
