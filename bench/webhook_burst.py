#!/usr/bin/env python3
"""Sends the bot a burst of deliveries while a job keeps every processor busy, kills it, and counts what it kept.

The peer is the least that any server could do: append each body to a file and sync it, one at a time.
"""

import argparse
import hashlib
import hmac
import http.client
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SECRET = "secret"
GITHUB_WAITS = 10.0
MOST_SHARE = 0.2  # Of that, for the slowest answer.
BUSY = 'build = "for i in $(seq $(nproc)); do yes >/dev/null & done; wait"\n[[benchmark]]\nname = "b"\nrun = "true"\n'


class TakesAnything(BaseHTTPRequestHandler):
    """Stands in for GitHub, so that statuses go out during the burst."""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"[]")

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        pass


def event(number: int, head: str) -> bytes:
    """Of about the size that GitHub's have."""
    repository = {"full_name": "acme/app"}
    pull = {"number": number, "head": {"sha": head, "repo": repository}, "base": {"ref": "main"}}
    padding = {f"field_{i}_url": f"https://github.example/acme/app/{i}" for i in range(450)}
    return json.dumps({"action": "opened", "repository": repository, "pull_request": pull | padding}).encode()


def deliver(address: str, number: int, body: bytes) -> float:
    digest = hmac.new(SECRET.encode(), body, hashlib.sha256).hexdigest()
    headers = {
        "X-GitHub-Event": "pull_request",
        "X-GitHub-Delivery": str(number),
        "X-Hub-Signature-256": f"sha256={digest}",
    }
    began = time.perf_counter()
    connection = http.client.HTTPConnection(address)
    connection.request("POST", "/webhooks/github", body, headers)
    status = connection.getresponse().status
    connection.close()
    if status != 200:
        raise SystemExit(f"delivery {number} got {status}")
    return time.perf_counter() - began


def append_and_sync(file: Path, bodies: list[bytes]) -> float:
    began = time.perf_counter()
    with file.open("wb", buffering=0) as log:
        for body in bodies:
            log.write(body)
            os.fsync(log.fileno())
    return time.perf_counter() - began


def make_remote(folder: Path) -> str:
    folder.mkdir()
    (folder / "whyslow.toml").write_text(BUSY)
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    for command in (["init", "-qb", "main"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whyslow", default=ROOT / "build/whyslow")
    parser.add_argument("--deliveries", type=int, default=1000)
    parser.add_argument("--at-once", type=int, default=50)
    options = parser.parse_args()
    github = ThreadingHTTPServer(("127.0.0.1", 0), TakesAnything)
    threading.Thread(target=github.serve_forever, daemon=True).start()
    env = {
        "WHYSLOW_WEBHOOK_SECRET": SECRET,
        "GITHUB_TOKEN": "token",
        "GITHUB_API_URL": f"http://127.0.0.1:{github.server_port}",
    }

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        head = make_remote(folder / "remote")
        (folder / "bot.toml").write_text(
            f'allow_unsandboxed = true\n[[repository]]\nname = "acme/app"\nclone_url = "{folder / "remote"}"\n'
        )
        bodies = [event(number, head) for number in range(2, options.deliveries + 2)]
        command = [
            os.path.abspath(options.whyslow),
            "serve",
            "--listen",
            "127.0.0.1:0",
            "--db",
            "bot.db",
            "--bot",
            "bot.toml",
        ]
        with subprocess.Popen(command, cwd=folder, env=os.environ | env, stderr=subprocess.PIPE, text=True) as server:
            try:
                address = next(
                    m[1] for line in server.stderr or [] if (m := re.search("Listening on http://(.*)/", line))
                )
                deliver(address, 1, event(1, head))
                time.sleep(3)
                peer = append_and_sync(folder / "peer", bodies)
                began = time.perf_counter()
                with ThreadPoolExecutor(options.at_once) as pool:
                    answers = list(pool.map(lambda item: deliver(address, *item), enumerate(bodies, 2)))
                seconds = time.perf_counter() - began
            finally:
                server.kill()
        with sqlite3.connect(folder / "bot.db") as database:
            states = dict(database.execute("SELECT state, count(*) FROM bot_jobs GROUP BY state"))
        time.sleep(1)  # The job goes down with the server.

    print(f"{len(bodies)} deliveries of {len(bodies[0]) // 1000} kB, {options.at_once} at once: {seconds:.2f} s")
    print(f"appending and syncing the same bodies: {peer:.2f} s, so {seconds / peer:.1f} times that")
    print(f"answers: median {statistics.median(answers):.3f} s, slowest {max(answers):.3f} s")
    print(f"jobs after kill -9: {states}")
    return 0 if states == {"running": 1, "queued": len(bodies)} and max(answers) < MOST_SHARE * GITHUB_WAITS else 1


if __name__ == "__main__":
    sys.exit(main())
