"""A confined worktree: what its commands see of the repository, and what they leave behind."""

import os
from pathlib import Path

import pytest

from donewell.flow.worktrees import add_worktree, remove_worktree
from donewell.sandbox.checkouts import confine
from donewell.sandbox.git_hooks import without_git_hooks
from donewell.sandbox.rechecking import Tampered
from support.projects import append, calculator, fix_halve, row
from support.repos import Sandbox
from support.servers import serving

pytestmark = pytest.mark.hosts


@pytest.fixture
def worktree(box):
    calculator(box, files={".gitignore": "__pycache__/\nnode_modules/\n"}).write(
        {"node_modules/.bin/tool": "real"}
    )
    box.git("remote", "add", "origin", "https://me:planted@example.invalid/x.git")
    return Sandbox(add_worktree(box.repo, "work").root, create=False)


def inside(worktree, command):
    repo, log = worktree.repo, worktree.root.parent / "log"
    confinement = confine(repo, "bubblewrap")
    confinement.run(
        repo,
        confinement.access_to(repo),
        command,
        cwd=repo.root,
        environment=dict(os.environ),
        log=log,
        seconds=60,
    )
    return log.read_text()


def test_history_can_be_read_and_nothing_else_of_the_repository(box, worktree):
    box.write({"unsaved.txt": "planted", ".git/donewell/decisions.jsonl": "planted"})
    head = box.git("rev-parse", "HEAD")

    seen = inside(
        worktree,
        f"echo more >> README.md; git diff HEAD; git remote -v; grep -rs planted '{box.root}'; cat node_modules/.bin/tool;"
        "git -c user.name=a -c user.email=a@b commit -qam x; git branch x; rm node_modules/.bin; touch node_modules/.vite/a; echo x > .git",
    )

    assert "+more" in seen and "real" in seen and "planted" not in seen
    assert worktree.git("rev-parse", "HEAD") == head and not box.git("branch", "--list", "x")
    assert worktree.read("node_modules/.bin/tool") == "real" and worktree.read("node_modules/.vite/a") == ""


def test_what_would_mislead_the_gate_is_removed(worktree, home):
    (home / "planted").write_text("planted")

    inside(worktree, f"ln -s {home}/planted out; ln -s calc.py in; mkdir venv; touch venv/pyvenv.cfg")

    assert not os.path.lexists(worktree.root / "out") and (worktree.root / "in").is_symlink()
    assert not (worktree.root / "venv/pyvenv.cfg").exists()


def test_no_link_is_left_through_which_donewell_would_write_outside(worktree, home):
    inside(worktree, f"ln -s {home}/new dangling; ln -s /usr/share docs; ln -s /bin/sh program")

    assert [os.path.lexists(worktree.root / name) for name in ("dangling", "docs", "program")] == [
        False,
        False,
        True,
    ]


def test_a_link_to_packages_stays_unless_documents_would_be_saved_through_it(box, worktree):
    (packages := box.root / "node_modules/left-pad").mkdir()
    (worktree.root / "node_modules/left-pad").symlink_to(packages)
    inside(worktree, f"mkdir docs; ln -s '{packages}' docs/plans; ln -s '{packages}' bundled")
    assert [os.path.lexists(worktree.root / name) for name in ("docs/plans", "bundled")] == [False, True]


def test_a_changed_pointer_or_a_repository_at_a_tracked_path_stops_everything(worktree):
    inside(worktree, "git init -q a-fixture")
    with pytest.raises(Tampered, match="a repository appeared"):
        inside(worktree, "rm README.md; git init -q README.md")
    repo = worktree.repo
    confinement = confine(repo, "bubblewrap")
    Path(repo.root, ".git").write_text("gitdir: a-fixture/.git\n")
    with pytest.raises(Tampered, match="was changed"):
        confinement.recheck(repo, confinement.access_to(repo))


def test_the_gate_and_its_proofs_run_with_no_network_and_no_home(worktree, home, monkeypatch):
    (home / "planted").write_text("planted")
    monkeypatch.setenv("A_TOKEN", "planted")
    confine(worktree.repo, "bubblewrap")
    with serving("mine") as server:
        walls = (
            "\n\ndef test_walls():\n    import os, socket\n"
            f"    assert socket.socket().connect_ex(('127.0.0.1', {server.server_port}))\n"
            f"    assert not os.path.exists('{home}/planted') and 'A_TOKEN' not in os.environ\n"
        )
        report = append(fix_halve(worktree), "tests/test_calc.py", walls).dw_json("gate", "--tier", "2")

    assert report["verdict"] == "pass", report["findings"]
    assert [row(report, name)["status"] for name in ("test", "red", "coverage")] == ["pass"] * 3


def test_a_confined_worktree_alone_has_no_git_hooks(box, worktree):
    box.write({".git/hooks/pre-commit": "#!/bin/sh\ntouch ran\n"})
    (box.root / ".git/hooks/pre-commit").chmod(0o755)
    confine(worktree.repo, "bubblewrap")

    assert not (worktree.commit().root / "ran").exists()
    with without_git_hooks():
        assert not (box.commit().root / "ran").exists()
    assert (box.commit().root / "ran").exists()
    remove_worktree(box.repo, worktree.repo)
    confine(add_worktree(box.repo, "next"), "bubblewrap")
    assert box.read(".git/config").count("includeIf") == 1
