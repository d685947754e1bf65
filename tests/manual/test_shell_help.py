"""The manual page, and the completions in real shells."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from support.driver import run

# What is typed before the tab key, and what the last word becomes.
COMPLETIONS = {
    "comp": "compare",
    "compare --no-rech": "--no-recheck",
    "compare --format ht": "html",
    "compare --format=js": "--format=json",
    "compare --strict topi": "topic",
    "compare --config whysl": "whyslow.toml",
    "compare --out siz": "sizes",
    "record --measure alloc": "allocations",
    "record -o main.": "main.c",
    "record -- whoam": "whoami",
    "record -- cat main.": "main.c",
    "show main.": "main.c",
    "export a --to fir": "firefox",
    "generate zs": "zsh",
    # These have nothing to offer.
    "show --no-rech": "--no-rech",
    "list --format ht": "ht",
    "compare --seed main.": "main.",
}

SHELLS = {
    "bash": (["bash", "--norc", "--noprofile", "-i"], "source completions/_whyslow"),
    "zsh": (["zsh", "-f", "-i"], "fpath=($PWD/completions $fpath); autoload compinit; compinit -uD"),
}


@pytest.fixture
def folder(repo):
    repo.git("branch", "topic")
    repo.write({"sizes/a": "", "completions/_whyslow": ""})
    return repo.path


def read_until(terminal, pattern):
    shown = b""
    while not (found := re.search(pattern, shown)):
        assert select.select([terminal], [], [], 60)[0], f"the shell stopped after {shown}"
        shown += os.read(terminal, 4096)
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(whyslow, folder, shell):
    (folder / "completions/_whyslow").write_text(whyslow("generate", shell).stdout)
    command, load = SHELLS[shell]
    terminal, far_end = pty.openpty()
    environment = {"PATH": "/usr/bin:/bin", "HOME": folder, "TERM": "xterm", "LC_ALL": "C.UTF-8", "PS1": "ready> "}
    streams = {"stdin": far_end, "stdout": far_end, "stderr": far_end}
    process = subprocess.Popen(["setsid", "--ctty", *command], cwd=folder, env=environment, **streams)

    def last_word_of(keys):
        os.write(terminal, keys.encode() + b"\n")
        return read_until(terminal, rb"(?s)LAST:(\S*):.*ready> ")[1].decode().removesuffix("/")

    try:
        read_until(terminal, rb"ready> ")
        last_word_of(load + '; whyslow() { echo LAST"":${@: -1}:; }; whyslow loaded')
        assert {typed: last_word_of(f"whyslow {typed}\t") for typed in COMPLETIONS} == COMPLETIONS
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(far_end)


def test_fish_completes(whyslow, folder):
    (folder / "completions/whyslow.fish").write_text(whyslow("generate", "fish").stdout)
    asks = (f"echo (complete -C {shlex.quote('whyslow ' + typed)} | cut -f1)" for typed in COMPLETIONS)
    script = "; ".join(["source completions/whyslow.fish", *asks])
    offers = run("fish", "--no-config", "-c", script, cwd=folder, env={"HOME": str(folder)}).splitlines()
    last_words = [
        offer.removesuffix("/") or typed.split()[-1] for typed, offer in zip(COMPLETIONS, offers, strict=True)
    ]
    assert dict(zip(COMPLETIONS, last_words, strict=True)) == COMPLETIONS


def test_the_manual_page_renders_cleanly_and_has_every_flag(whyslow, tmp_path):
    (tmp_path / "whyslow.1").write_text(whyslow("generate", "man").stdout)
    environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "MANWIDTH": "80"}
    done = subprocess.run(
        ["man", "--warnings=w", "-l", tmp_path / "whyslow.1"],
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stderr == ""
    sections = dict(re.findall(r"(?ms)^   whyslow (\w+) \[OPTIONS\](.*?)(?=^ {0,3}\S)", done.stdout))
    assert list(sections) == re.findall(r"(?m)^  (\w+) ", whyslow("--help").stdout)
    for command, section in sections.items():
        flags = set(re.findall(r"(?m)^  (?:-\w,)?(--[\w-]+)", whyslow(command, "--help").stdout))
        assert flags - set(section.split()) == {"--help"}, command


def test_only_known_things_are_generated(whyslow):
    assert "Use man, bash, zsh, fish" in whyslow("generate", "csh", status=2).stderr
