"""The shell steps of examples/history, with an origin on disk."""

import os
import shutil

from support.driver import PROGRAM, ROOT, run
from support.history import commit_sizes, lines_of, series_of
from support.workflow import Runner

EXAMPLE = ROOT / "examples/history"


def test_jobs_that_overlap_keep_each_others_results(whyslow, repo, tmp_path):
    commits = commit_sizes(repo, range(2))
    jobs = [tmp_path / f"job-{i}" for i in range(3)]
    (tmp_path / "counts.csv").write_text("all,1000\n")

    def example(job, action):
        run(EXAMPLE / "branch.sh", action, cwd=job, env={"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"})

    for job in jobs:
        repo.git("clone", "--quiet", ".", job)
        example(job, "fetch")
    for job, commit in zip(jobs, commits, strict=False):
        whyslow("track", commit, "--from", tmp_path / "counts.csv", cwd=job)
        example(job, "push")
    example(jobs[2], "fetch")
    assert [point["commit"] for point in series_of(whyslow.json("history", cwd=jobs[2]))["points"]] == commits


def test_the_workflow_tracks_a_push_and_judges_a_pull_request_by_the_history(whyslow, repo, github, tools, tmp_path):
    (repo.path / ".github").mkdir()
    shutil.copy(EXAMPLE / "branch.sh", repo.path / ".github/whyslow-branch.sh")
    earlier = [repo.git("rev-parse", "HEAD"), *commit_sizes(repo, [10000] * 11)]
    noisy = lines_of({"all": [1e6, 1.01e6] * 6}, commits=earlier)
    whyslow("history", "--merge", "-", input=noisy)
    repo.git("remote", "add", "origin", repo.path)
    run(EXAMPLE / "branch.sh", "push", cwd=repo.path, env={"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"})
    pushed = commit_sizes(repo, [None, 10000])

    github.git_folder = repo.path
    runner = Runner(tmp_path, github, repo.path)
    runner.path = f"{tools}:{runner.path}"
    runner.server_url = github.url  # As a private repository's.
    workflow = "../history/workflow.yml"
    assert runner.run(workflow, "push", {"before": earlier[-1]}, pushed[1]) == {"track": 3}, runner.log
    assert "does not build" in runner.summary
    assert repo.git("show", "whyslow-history:history.jsonl").count("\n") + 1 == len(earlier + pushed)

    (head,) = commit_sizes(repo, [11000])
    event = {"pull_request": github.open_pull(1, head, base_commit=pushed[1])}
    assert runner.run(workflow, "pull_request", event, head) == {"compare": 0}, runner.log
    assert "history of 12 commits" in github.bot_comments(1)[0]
