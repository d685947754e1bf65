"""Opens a profile with the Firefox Profiler's own code, through Mozilla's profiler-cli."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager

from support.driver import ROOT, run

PROGRAM = ROOT / "tests/firefox-profiler/node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js"


class Viewer:
    def __init__(self, env):
        self.env = env

    def __call__(self, *args):
        return json.loads(run("node", PROGRAM, *args, "--json", "--session", "s", env=self.env))

    def threads(self):
        return sorted(self("thread", "list")["threads"], key=lambda thread: thread["threadIndex"])

    def functions(self, thread):
        """Every function of one of threads(), by name."""
        found = self("thread", "functions", "--thread", thread["threadHandle"], "--limit", 0)["functions"]
        return {function["name"]: function for function in found}


@contextmanager
def opened_in_viewer(profile):
    assert PROGRAM.exists(), "run `npm ci --prefix tests/firefox-profiler`, as `make test` does"
    # The path of a socket must be short.
    with tempfile.TemporaryDirectory() as folder:
        env = {"PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": folder}
        # `load` would start this daemon too, but gives it only half a second.
        daemon = subprocess.Popen(["node", PROGRAM, "--daemon", profile, "--session", "s"], env=os.environ | env)
        try:
            deadline = time.monotonic() + 120
            while True:
                assert daemon.poll() is None and time.monotonic() < deadline, "the viewer did not load the profile"
                if any(name.endswith(".sock") for name in os.listdir(folder)):
                    status = ["node", PROGRAM, "status", "--session", "s"]
                    answer = subprocess.run(status, env=os.environ | env, capture_output=True, text=True, check=False)
                    assert "load failed" not in answer.stderr.lower(), answer.stderr
                    if answer.returncode == 0:
                        break
                time.sleep(0.2)
            yield Viewer(env)
        finally:
            daemon.kill()
            daemon.wait()
