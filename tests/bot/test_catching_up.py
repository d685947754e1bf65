"""No commit and no request is passed over, whatever the webhook was told."""

import json
import time


def tracked(bot):
    return [commit["commit"] for commit in reversed(json.loads(bot.get("/api/commits"))["commits"])]


def test_every_commit_of_a_push_is_tracked_but_keeps_nobody_waiting(bot, github, repo):
    before = repo.commit()
    commits = [repo.commit() for _ in range(3)]
    event = bot.change(1)
    bot.start().send("push", {"ref": "refs/heads/main", "before": before, "after": commits[-1]})
    bot.send("pull_request", event)
    assert bot.settle() == ["done"] * 4 and tracked(bot) == commits
    assert [github.states(commit)[-1] for commit in commits] == ["success"] * 3
    assert bot.log().index(": compare") < bot.log().index(f": track {commits[0][:10]}")

    # The delivery of one push is lost.
    commits += [repo.commit() for _ in range(2)]
    bot.send("push", {"ref": "refs/heads/main", "before": commits[-2], "after": commits[-1]})
    assert bot.settle() == ["done"] * 6 and tracked(bot) == commits


def test_a_job_that_could_not_start_hides_no_commit_before_it(bot, repo):
    def push(commit):
        bot.send("push", {"ref": "refs/heads/main", "after": commit})
        return bot.settle()

    first = repo.git("rev-parse", "HEAD")
    bot.start()
    push(first)
    skipped, refused, last = (repo.commit() for _ in range(3))
    repo.git("update-ref", "refs/heads/main", first)
    assert push(refused) == ["done", "failed"]
    repo.git("update-ref", "refs/heads/main", last)
    assert push(last) == ["done", "failed", "done", "done"] and tracked(bot) == [first, skipped, last]


def test_what_happened_while_it_was_down_is_caught_up_once(bot, github, repo, sandbox):
    bot.change(9)  # From before the bot's time.
    bot.clock = int(time.time()) + 60
    commits = [repo.git("rev-parse", "HEAD")]
    bot.start().send("push", {"ref": "refs/heads/main", "after": commits[0]})
    approved, closed = bot.push(1, fork=True), bot.push(2, fork=True)
    bot.settle()
    bot.kill()

    commits += [repo.commit() for _ in range(2)]
    opened, stranger = (bot.change(n, fork=n == 4)["pull_request"]["head"]["sha"] for n in (3, 4))
    bot.pull_event(2, "closed", state="closed")
    for number, commit, login in [(1, approved, "ann"), (4, stranger, "kim")]:
        review = {"id": 900 + number, "state": "APPROVED", "commit_id": commit, "user": {"login": login}}
        github.reviews.append(review | {"pull": number, "submitted_at": bot.tick()})
    github.comments.append(bot.comment_event(3, "@whyslow profile true")["comment"] | {"issue": 3})
    queued = repo.git("commit-tree", "-p", "main", "-m", "Queued", "main^{tree}")
    repo.git("update-ref", f"refs/heads/gh-readonly-queue/main/pr-3-{commits[-1]}", queued)

    for _ in range(2):
        assert sorted(bot.start().settle()) == ["cancelled", *["done"] * 7, "waiting"]
        assert tracked(bot) == commits
        states = [github.states(commit)[-1] for commit in (approved, closed, opened, stranger, queued)]
        assert states == ["success", "error", "success", "pending", "success"] and len(github.bot_comments(3)) == 2
        bot.kill()
