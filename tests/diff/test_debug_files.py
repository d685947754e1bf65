"""Debug information that is kept apart from the program."""

import functools
import http.server
import re
import threading

import pytest
from support.driver import row, run
from support.repository import standard_files


@pytest.fixture
def build_id(whyslow):
    """Leaves a stripped ./app, and its debug file as app.debug."""
    for name, text in standard_files().items():
        (whyslow.cwd / name).write_text(text)
    script = "cc -O1 -g -Wl,--build-id -o app main.c && objcopy --only-keep-debug app app.debug && strip app"
    run("sh", "-c", script, cwd=whyslow.cwd)
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", whyslow.cwd / "app"))[1]


def place_debug_file(whyslow, path):
    (whyslow.cwd / path).parent.mkdir(parents=True)
    (whyslow.cwd / "app.debug").rename(whyslow.cwd / path)


def record(whyslow, *options, env):
    whyslow("record", "-o", "profile", *options, "--", "./app", env=env)
    return whyslow.json("show", "profile")


def test_by_build_id(whyslow, build_id):
    place_debug_file(whyslow, f"debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    found = row(record(whyslow, env={"WHYSLOW_DEBUG_DIRS": "debug"}), "validate")
    assert (found["file"], found["line"]) == ("main.c", 11)


def test_debuginfod_is_asked_only_on_request(whyslow, build_id):
    place_debug_file(whyslow, f"served/buildid/{build_id}/debuginfo")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *args):
            requests.append(self.path)

    handler = functools.partial(Handler, directory=whyslow.cwd / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(whyslow.cwd / "cache"),
            "no_proxy": "127.0.0.1",
        }
        try:
            assert "validate" not in [r["name"] for r in record(whyslow, env=env)["rows"]] and requests == []
            assert row(record(whyslow, "--debuginfod", env=env), "validate")["line"] == 11
        finally:
            server.shutdown()


def test_missing_debug_information_is_said_when_a_library_leads(whyslow, repo):
    repo.edit("whyslow.toml", " -g", "")
    repo.commit()
    repo.edit("main.c", "sink ^= i * 3;", 'sink ^= strtod("1.25", NULL) > i;')
    errors = whyslow("compare", "--measure", "instructions", "--no-recheck", status=1).stderr
    assert "app was built without debug information" in errors
