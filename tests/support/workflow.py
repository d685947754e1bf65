"""Runs the shell steps of a workflow and of action.yml as GitHub's runner would. GitHub's own actions are imitated."""

import base64
import fnmatch
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import yaml
from support.driver import ROOT, run
from support.github import REPOSITORY, TOKEN


def evaluate(expression, context):
    def look_up(path):
        value = context
        for part in path.split("."):
            value = value.get(part, "") if isinstance(value, dict) else ""
        assert path.split(".")[0] in context and (not path.startswith("inputs.") or path[7:] in context["inputs"]), path
        return value

    def translate(match):
        operators = {"&&": " and ", "||": " or ", "!": " not ", "cancelled()": "False"}
        token = match[0]
        return operators.get(token) or (token if token[0] in "'!" else f"look_up({token!r})")

    return eval(re.sub(r"'[^']*'|&&|\|\||!=|!|cancelled\(\)|[a-z][\w.-]*", translate, expression).strip())


def expand(value, context):
    if isinstance(value, dict):
        return {key: expand(item, context) for key, item in value.items()}
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1], context)), text)


def holds(item, context):
    return evaluate(item.get("if", "'always'").removeprefix("${{").removesuffix("}}"), context)


class Runner:
    def __init__(self, folder, github, remote):
        self.folder, self.github, self.remote = folder, github, remote
        self.inputs = {}  # Added to each use of the action.
        self.path = os.environ["PATH"]
        self.token = TOKEN
        self.server_url = "https://github.example"
        self.checkout = {}  # Added to each use of actions/checkout, whose `version` says where it keeps the token.
        self.env = {}
        self.after_checkout = lambda workspace: None
        self.artifacts, self.caches = {}, {}
        self.log = self.summary = ""
        self.outputs = {}

    def run(self, name, event_name, event, commit, skip=lambda matrix: False):
        """The exit status of each job."""
        workflow = yaml.safe_load((ROOT / "examples/workflows" / name).read_text())
        assert event_name in workflow[True]  # YAML reads the key `on` as true.
        github = {"event": event, "event_name": event_name, "sha": commit, "token": self.token, "run_id": 41}
        statuses = {}
        for title, job in workflow["jobs"].items():
            ((key, values),) = job.get("strategy", {}).get("matrix", {"": [""]}).items()
            for value in values:
                context = {"github": github, "matrix": {key: value}, "steps": {}}
                if holds(job, context) and not skip(context["matrix"]):
                    statuses[f"{title}{value}"] = self._job(job, context)
        return statuses

    def _job(self, job, context):
        self.job = Path(tempfile.mkdtemp(dir=self.folder))
        for name in ("workspace", "temp"):
            (self.job / name).mkdir()
        (self.job / "event.json").write_text(json.dumps(context["github"]["event"]))
        (self.job / "path").touch()
        return self._steps(job["steps"], context)

    def _steps(self, steps, context):
        failure = 0
        for step in steps:
            if not holds(step, context) or (failure and "!cancelled()" not in step.get("if", "")):
                continue
            given = expand(step.get("with", {}), context)
            if "run" in step:
                status, outputs = self._shell(step, context)
            elif step["uses"].startswith("OWNER/whyslow@"):
                status, outputs = self._action(given | self.inputs, context)
            else:
                imitation = getattr(self, "_" + re.sub(r"\W", "_", step["uses"].removeprefix("actions/").split("@")[0]))
                status, outputs = 0, imitation(given, context)
            context["steps"][step.get("id")] = {"outputs": outputs or {}}
            failure = failure or status
        return failure

    def _action(self, given, outer):
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        assert given.keys() <= action["inputs"].keys()
        inputs = {name: expand(spec["default"], outer) for name, spec in action["inputs"].items()} | given
        context = {"github": outer["github"], "inputs": inputs, "steps": {}}
        status = self._steps(action["runs"]["steps"], context)
        self.outputs = {name: expand(spec["value"], context) for name, spec in action["outputs"].items()}
        return status, self.outputs

    def _shell(self, step, context):
        assert "${{" not in step["run"], "text from an event would reach the shell"
        files = {name: self.job / name for name in ("output", "summary")}
        for file in files.values():
            file.write_text("")
        env = {
            "PATH": ":".join([*(self.job / "path").read_text().split(), self.path]),
            "HOME": self.job,
            "RUNNER_TEMP": self.job / "temp",
            "GITHUB_ACTION_PATH": ROOT,
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": self.server_url,
            "GITHUB_WORKSPACE": self.job / "workspace",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_RUN_ID": "41",
            "GITHUB_SHA": context["github"]["sha"],
            "GITHUB_EVENT_NAME": context["github"]["event_name"],
            "GITHUB_EVENT_PATH": self.job / "event.json",
            "GITHUB_PATH": self.job / "path",
            "GITHUB_OUTPUT": files["output"],
            "GITHUB_STEP_SUMMARY": files["summary"],
        }
        result = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.job / "workspace" / expand(step.get("working-directory", "."), context),
            env=env | self.env | expand(step.get("env", {}), context),
            capture_output=True,
            text=True,
            check=False,
        )
        self.log += result.stdout + result.stderr
        self.summary += files["summary"].read_text()
        return result.returncode, dict(line.split("=", 1) for line in files["output"].read_text().splitlines())

    def _checkout(self, given, context):
        given = given | self.checkout
        commit, workspace = context["github"]["sha"], self.job / "workspace"
        is_served = self.server_url == self.github.url
        key = f"http.{self.server_url}/.extraheader"
        header = "AUTHORIZATION: basic " + base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        wanted = ["+refs/*:refs/remotes/all/*"] if given.get("fetch-depth") == "0" else ["--depth=1"]
        if "filter" in given:
            wanted.append(f"--filter={given['filter']}")
        for command in (
            ["init", "--quiet"],
            [
                "remote",
                "add",
                "origin",
                f"{self.server_url}/{REPOSITORY}.git" if is_served else f"file://{self.remote}",
            ],
            ["fetch", "--quiet", "origin", *wanted, commit],
            ["checkout", "--quiet", commit],
            *[["submodule", "--quiet", "update", "--init", "--depth=1"]] * ("submodules" in given),
        ):
            run("git", "-c", f"{key}={header}", *command, cwd=workspace)
        if given.get("persist-credentials") != "false":
            file = self.job / "temp/git-credentials.config" if given.get("version", 7) >= 6 else ".git/config"
            run("git", "config", "--file", file, key, header, cwd=workspace)
            if file != ".git/config":
                run("git", "config", f"includeIf.gitdir:{workspace}/.git.path", file, cwd=workspace)
        self.after_checkout(workspace)

    def _keep(self, path):
        kept = Path(tempfile.mkdtemp(dir=self.folder))
        if Path(path).is_dir():
            shutil.copytree(path, kept, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy(path, kept)
        return kept

    def _cache_restore(self, given, context):
        if given["key"] not in self.caches:
            return {}
        shutil.copytree(self.caches[given["key"]], given["path"], symlinks=True)
        return {"cache-hit": "true"}

    def _cache_save(self, given, context):
        assert given["key"] not in self.caches
        self.caches[given["key"]] = self._keep(given["path"])

    def _upload_artifact(self, given, context):
        assert not re.search(r'[":<>|*?\\/]', given["name"])
        self.artifacts[given["name"]] = self._keep(self.job / "workspace" / given["path"])
        return {"artifact-url": f"https://github.example/artifacts/{given['name']}"}

    def _download_artifact(self, given, context):
        assert given.get("run-id", "41") == "41" or given["github-token"], "another run's artifacts take a token"
        names = fnmatch.filter(self.artifacts, given.get("pattern") or given["name"])
        for name in names:
            folder = self.job / "workspace" / given.get("path", ".") / (name if len(names) > 1 else "")
            shutil.copytree(self.artifacts[name], folder, dirs_exist_ok=True)
