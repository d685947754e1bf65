"""The examples, as they stand in the repository."""

import shutil

import pytest
from support.driver import ROOT
from support.repository import Repository
from support.suites import by_title


@pytest.fixture
def example(whyslow, tmp_path):
    def copy(name):
        for folder in ("include", f"examples/{name}"):
            shutil.copytree(ROOT / folder, tmp_path / "copy" / folder, ignore=shutil.ignore_patterns("build"))
        Repository(tmp_path / "copy", {})
        whyslow.cwd = tmp_path / "copy/examples" / name

    return copy


def test_tls_counts_repeat_exactly(whyslow, example):
    example("tls")
    assert len(whyslow("list").stdout.split()) == 9
    some = "handshake-1.2-chacha20|handshake-1.3-aes256|transfer-1.2-aes128|transfer-1.3-chacha20"
    report = whyslow.json("compare", "HEAD", "--filter", some)
    assert all(result["base"] == result["candidate"] for result in report["results"] if "samples" not in result)
    results = by_title(report)
    assert len({result["base"] for result in results.values()}) == 8
    assert 0.1 < results["transfer-1.2-aes128/client"]["throughput"]["candidate"] < 100


def test_quic_download(whyslow, example, tmp_path):
    example("quic")
    report = whyslow.json("run", "--warmup", "1", "--time-budget", "1ms", "--out", tmp_path / "out")
    for event in ("instructions", "time"):
        assert list(by_title(report, event)) == ["download/server", "download/client"]
    for result in by_title(report).values():
        names = [row["name"] for row in whyslow.json("show", tmp_path / "out" / result["candidate_profile"])["rows"]]
        assert "ngtcp2_conn_read_pkt_versioned" in names
