"""A commit is the same with and without git hooks, and nothing that the person set up is passed over."""

import pytest

from donewell.project.committing import commit_tree
from donewell.project.snapshot import take_snapshot

MESSAGE = "\nfix: keep the é  \n\n\n\n# not a comment\n\nWork-item: 001\n\n"


def commit(box, parent="HEAD"):
    return commit_tree(box.repo, take_snapshot(box.repo).tree, MESSAGE, box.repo.resolve(parent))


def hook(box, path, script):
    box.write({path: f"#!/bin/sh\n{script}\n"})
    (box.root / path).chmod(0o755)


def test_with_and_without_a_hook_the_commit_and_its_log_are_the_same(box, monkeypatch):
    for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(variable, "1700000000 +0100")
    start = box.commit({"a.txt": "1\n"}).write({"a.txt": "2\n"}).git("rev-parse", "HEAD")
    assert commit(box) == ""
    direct = box.git("reflog", "-1", "--format=%H %gs")
    box.git("reset", "--soft", start)
    hook(box, ".git/hooks/post-commit", "touch .git/ran")
    assert commit(box) == ""
    assert (box.git("reflog", "-1", "--format=%H %gs"), (box.root / ".git/ran").exists()) == (direct, True)


@pytest.mark.parametrize("place", [".git/hooks", "tools/hooks"])
def test_a_hook_refuses_wherever_it_is_kept(box, place):
    box.commit({"a.txt": "1\n"})
    hook(box, f"{place}/commit-msg", "echo 'no ticket number'; exit 1")
    if place != ".git/hooks":
        box.git("config", "core.hooksPath", place)
    assert "no ticket number" in commit(box.write({"a.txt": "2\n"}))


def test_a_commit_that_must_be_signed_is_not_made_unsigned(box):
    box.commit({"a.txt": "1\n"}).write({"a.txt": "2\n"})
    box.git("config", "commit.gpgSign", "yes")
    box.git("config", "gpg.program", "false")
    assert "failed to sign" in commit(box)
    assert box.git("rev-list", "--count", "HEAD") == "1"


def test_a_commit_that_came_in_between_is_not_lost(box):
    box.commit({"a.txt": "1\n"}).commit({"b.txt": "1\n"}).write({"a.txt": "2\n"})
    theirs = box.git("rev-parse", "HEAD")
    assert commit(box, parent="HEAD^").startswith("git refused the commit")
    assert box.git("rev-parse", "HEAD") == theirs
