"""`whyslow publish`, against the stand-in GitHub."""

import json
import re
import time

import pytest
from support.github import ACTIONS, APP, REPOSITORY, TOKEN, Fault, GitHub, Token
from support.markdown import HEAD, Page, result, save

SLOWER, SAME = [result("parse", 1100)], [result("parse")]
SOMEONE = {"login": "someone", "type": "User"}


@pytest.fixture
def publish(whyslow, github, tmp_path):
    github.open_pull(12, HEAD)

    def run(results, *flags, head=HEAD, status=0, event=None, env=None, **more):
        event = event or {"pull_request": {"number": 12, "head": {"sha": head}, "labels": []}}
        (tmp_path / "event.json").write_text(json.dumps(event))
        (tmp_path / "summary.md").write_text("")
        actions = {
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_API_URL": github.url,
            "GITHUB_SERVER_URL": "https://github.example",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_EVENT_PATH": str(tmp_path / "event.json"),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
            "GITHUB_SHA": "e" * 40,
            "GITHUB_REF": "",
            "GITHUB_RUN_ID": "41",
        }
        folder = save(tmp_path / "saved", results, head, **more)
        output = whyslow("publish", folder, *flags, status=status, env=actions | (env or {}))
        output.summary = (tmp_path / "summary.md").read_text()
        assert TOKEN not in output.stdout + output.stderr + output.summary
        return output

    return run


def test_one_comment_is_kept_up_to_date(publish, github):
    output = publish(SLOWER, "--report-url", "https://pages.example/report", status=1)
    (comment,) = github.bot_comments(12)
    assert comment.startswith("### ❌ Regressed") and comment.startswith(output.summary)
    assert {"https://pages.example/report", "https://github.example/acme/app/actions/runs/41"} < set(
        Page(comment).links
    )
    assert output.stdout.startswith(
        "::error file=src/parse.c,line=7,title=Regression in parse::parse: +10.00%25 instructions"
    )
    assert github.statuses[0]["description"] == "Regressed: 1 benchmark, +10.00% instructions"

    github.open_pull(12, "d" * 40)
    publish(SAME, head="d" * 40)
    (comment,) = github.bot_comments(12)
    assert comment.startswith("### ✅ Unchanged")
    assert (github.states(HEAD), github.states("d" * 40)) == (["failure"], ["success"])
    writes = github.writes()
    publish(SAME, head="d" * 40)
    assert github.writes() == writes


@pytest.mark.parametrize(
    ("verdict", "flags", "labelled", "status", "state"),
    [
        ("regressed", [], True, 0, "success"),
        ("regressed", ["--accept-label", "other"], True, 1, "failure"),
        ("failed", [], True, 3, "error"),
        ("inconclusive", [], True, 3, "error"),
        ("inconclusive", ["--strict"], True, 3, "error"),
    ],
)
def test_the_label_accepts_a_regression_and_nothing_else(publish, github, verdict, flags, labelled, status, state):
    github.pulls[12]["labels"] = [{"name": "Accept-Regression"}] * labelled
    output = publish([result("parse", 1100, verdict=verdict)], *flags, status=status)
    assert github.states(HEAD) == [state]
    if (verdict, status) == ("regressed", 0):
        assert "Regressed, and accepted" in github.bot_comments(12)[0] and "+10.00%" in github.bot_comments(12)[0]
        assert output.stdout.startswith("::warning ")


def test_a_label_that_was_taken_off_no_longer_accepts(publish):
    event = {"pull_request": {"number": 12, "head": {"sha": HEAD}, "labels": [{"name": "accept-regression"}]}}
    publish(SLOWER, event=event, status=1)


@pytest.fixture
def push(publish, github):
    """Publishes for a new commit of the pull request."""
    heads = (f"{number:040x}" for number in range(1, 100))

    def run(results, **options):
        head = next(heads)
        github.open_pull(12, head)
        return publish(results, head=head, **options)

    return run


def test_the_label_accepts_what_was_reported_and_no_more(push, github):
    push(SLOWER, status=1)
    github.label(12)
    # The label's own run was cancelled by a push.
    push([result("parse", 1200)], status=1)
    assert "take the label off and put it on again" in github.bot_comments(12)[0]
    push([result("parse", 1105)])
    push([*SLOWER, result("print", 1020)], status=1)
    push([*SLOWER, result("parse", 1500, event="allocations")], status=1)
    push([result("parse", verdict="failed")], status=3)
    push(SAME)
    push([result("parse", 1109)])
    push([result("parse", 1118)], status=1)  # Small steps do not add up unseen.
    github.label(12)
    push([result("parse", 1118)])
    github.pulls[12]["labels"] = []
    push(SLOWER, status=1)


def test_a_label_on_a_report_without_regressions_accepts_none(push, github):
    push(SAME)
    github.label(12)
    push(SLOWER, status=1)


def test_a_label_counts_only_from_someone_who_can_write(push, github):
    push(SLOWER, status=1)
    github.label(12, by="triager")
    push(SLOWER, status=1)
    assert "cannot write" in github.bot_comments(12)[0]


@pytest.mark.parametrize("forger", [SOMEONE, {"login": "echo[bot]", "type": "Bot"}])
@pytest.mark.parametrize("us", [ACTIONS, APP])
def test_only_our_own_comment_says_what_was_accepted(push, github, forger, us):
    github.tokens[TOKEN] = Token(us)
    github.label(12)
    push([result("parse", 2000)])
    generous = github.comments.pop()["body"]
    push(SLOWER)
    github.comments.insert(0, {"id": 1, "issue": 12, "body": generous, "user": forger})
    push([result("parse", 2000)], status=1)
    push(SLOWER)


def test_without_a_record_the_label_holds_only_for_the_commit_that_it_was_put_on(publish, push, github):
    github.tokens[TOKEN].can_write = False
    github.label(12)
    event = {"action": "labeled", "label": {"name": "accept-regression"}, "pull_request": github.pulls[12]}
    publish(SLOWER, event=event)
    push([result("parse", 2000)], status=1)


def test_a_comment_of_an_older_version_lets_the_label_accept_only_its_commit(publish, push, github):
    github.label(12)
    comment = github.add_comment(12, f"Regressed\n<!-- whyslow whyslow {HEAD} -->", ACTIONS)
    old = comment["body"]
    publish(SLOWER)
    comment["body"] = old
    push(SLOWER, status=1)


def test_more_regressions_than_a_comment_can_record_are_accepted_for_their_commit(publish, push, github):
    results = [result(f"benchmark-{i}", 1100) for i in range(2000)]
    publish(results, status=1)
    github.label(12)
    publish(results)
    push(results, status=1)


def test_the_comment_is_found_on_a_late_page_among_copies_of_it(publish, github):
    publish(SAME)
    own = github.comments.pop()
    for i in range(250):
        github.add_comment(12, own["body"] if i % 50 == 0 else "Looks good", SOMEONE)
    github.comments.append(own)
    publish(SLOWER, status=1)
    assert len(github.comments) == 251 and "Regressed" in own["body"]


def test_a_personal_token_edits_its_own_comment(publish, github):
    github.tokens[TOKEN] = Token(SOMEONE)
    publish(SAME)
    publish(SLOWER, status=1)
    assert ["Regressed" in comment["body"] for comment in github.comments] == [True]


def test_each_name_has_its_own_comment_and_status(publish, github):
    for name in ("whyslow", "whyslow arm -->", "whyslow", "whyslow arm -->"):
        publish(SAME, "--name", name)
    assert len(github.comments) == 2 and [s["context"] for s in github.statuses] == ["whyslow", "whyslow arm -->"]


def test_an_older_commit_never_replaces_a_newer_one(publish, github, repo):
    github.git_folder = repo.path
    first, second, third, fourth = (repo.commit() for _ in range(4))
    github.open_pull(12, fourth)
    for head, reported in [(second, second), (first, second), (third, third), (fourth, fourth), (third, fourth)]:
        publish(SAME, head=head)
        (comment,) = github.bot_comments(12)
        assert f"/commit/{reported}" in comment and ("not the pull request's latest" in comment) == (reported != fourth)
        assert github.states(head) == ["success"]
    # A forced push back makes the older commit the current one.
    github.open_pull(12, first)
    publish(SAME, head=first)
    assert f"/commit/{first}" in github.bot_comments(12)[0]


def test_two_runs_that_both_find_no_comment_leave_one(publish, github):
    def rival(request):
        if request.startswith("POST") and not github.comments:
            github.add_comment(12, f"Older\n<!-- whyslow whyslow {'a' * 40} -->", ACTIONS)

    github.before = rival
    publish(SLOWER, status=1)
    (comment,) = github.bot_comments(12)
    assert "Regressed" in comment


def test_the_status_goes_to_the_head_when_the_trial_merge_was_measured(publish, github):
    publish(SAME, candidate={"label": "working tree", "commit": "e" * 40, "working_tree": True})
    assert [status["sha"] for status in github.statuses] == [HEAD]


@pytest.mark.parametrize(("status", "done"), [(502, True), (0, True), (503, False)])
def test_a_retry_posts_nothing_twice(publish, github, status, done):
    github.faults = [Fault("POST .*comments", status, done=done), Fault("POST .*statuses", status, done=done)]
    publish(SLOWER, status=1)
    assert len(github.comments) == 1 and github.states(HEAD) == ["failure"]


@pytest.mark.parametrize("status", [403, 429])
@pytest.mark.parametrize("kind", ["retry-after", "reset"])
def test_a_rate_limit_is_waited_out(publish, github, status, kind):
    reset = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 3}
    github.faults = [Fault("POST", status, headers={"retry-after": 2} if kind == "retry-after" else reset)]
    publish(SAME)
    assert len(github.comments) == 1


def test_a_secondary_limit_without_advice_means_a_minute(publish, github):
    github.faults = [Fault("POST", 403, message="You have exceeded a secondary rate limit")]
    output = publish(SAME, "--max-wait", "59s", status=3)
    assert "60 s is too long to wait" in output.stderr and "Unchanged" in output.summary
    assert len(github.writes()) == 1


@pytest.mark.parametrize(("results", "status"), [(SLOWER, 1), (SAME, 0)])
def test_a_read_only_token_keeps_the_verdict(publish, github, results, status):
    github.tokens[TOKEN].can_write = False
    output = publish(results, status=status)
    assert "read-only" in output.stderr and output.summary.startswith("### ")
    assert len(github.writes()) == 2 and not github.comments


def test_a_bad_or_missing_token_is_an_error_that_does_not_show_it(publish, github):
    github.faults = [Fault("", 401, message=f"Bad credentials: {TOKEN}")]
    assert "Check the token" in publish(SAME, status=2).stderr
    output = publish(SAME, status=2, env={"GITHUB_TOKEN": ""})
    assert "GITHUB_TOKEN is not set" in output.stderr and "Unchanged" in output.summary


def test_the_token_goes_to_no_other_server(publish, github):
    other = GitHub()
    github.faults = [Fault("comments", 307, headers={"location": other.url + "/user"})]
    assert "another server" in publish(SAME, status=2).stderr
    other.close()
    assert not other.requests


def test_a_huge_report_fits_the_comment_and_the_summary(publish, github):
    results = [result(f"benchmark-{i}-{'x' * 200}", 1100 + i, f"f{i}") for i in range(5000)]
    output = publish(results, status=1)
    assert 60_000 < len(github.bot_comments(12)[0].encode()) <= 65_536
    assert 900_000 < len(output.summary.encode()) <= 1 << 20
    assert len(output.stdout.splitlines()) == 10


def test_a_name_cannot_become_a_command_to_the_runner(publish):
    name = "a,b::c%0A\n::add-mask::x"
    output = publish([result(name, 1100, name, name)], status=1)
    (line,) = output.stdout.splitlines()
    assert re.fullmatch(r"::error file=[^,:]+,line=7,title=[^,:]+::.*c%250A.*", line)


def test_a_push_gets_a_status_and_no_comment(publish, github):
    publish(SLOWER, event={"ref": "refs/heads/main"}, status=1)
    assert not github.comments and github.states(HEAD) == ["failure"]


def from_fork(head):
    run = {"event": "pull_request", "head_sha": head, "head_branch": "a&b", "head_repository": {"full_name": "kim/app"}}
    return {"workflow_run": run | {"pull_requests": [], "html_url": "https://github.example/run/40"}}


def test_a_forks_results_go_only_where_github_says_they_are_from(publish, github):
    github.open_pull(13, "d" * 40, origin="kim/app", branch="a&b")
    assert "the run that made them" in publish(SAME, head=HEAD, event=from_fork("d" * 40), status=2).stderr
    assert not github.writes()
    publish(SAME, head="f" * 40, event=from_fork("f" * 40))
    assert not github.comments
    publish(SLOWER, head="d" * 40, event=from_fork("d" * 40), status=1)
    assert [comment["issue"] for comment in github.comments] == [13]
