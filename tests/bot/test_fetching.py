"""What a job's repository holds."""

import pytest
from support.bot import QUICK

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"


def test_a_build_sees_the_tags_whatever_gits_default_hash(bot, github, repo):
    repo.git("tag", "--annotate", "--message", "One", "v1.0")
    bot.env["GIT_DEFAULT_HASH"] = "sha256"
    bot.start().push(1, {"whyslow.toml": 'build = "git describe | grep ^v1.0"\n' + QUICK})
    assert bot.settle() == ["done"], github.bot_comments(1)


@pytest.mark.parametrize(("unused", "state"), [('"*.png"', "failed"), ('"*.png", "data/*"', "done")])
def test_a_pointer_to_lfs_is_not_measured_as_data(bot, github, unused, state):
    bot.configure(repository=f"unused_lfs = [{unused}]")
    files = {".gitattributes": "*.png filter=lfs\n*.bin filter=lfs\n", "a.png": POINTER, "data/input.bin": POINTER}
    bot.start().push(1, files)
    assert bot.settle() == [state]
    assert ("`data/input.bin` is in Git LFS" in github.bot_comments(1)[0]) == (state == "failed")
