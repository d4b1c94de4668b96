"""Fresh, confined worktrees of one commit, and the commit that is made of what an agent left in one."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from donewell.project.change import Change
from donewell.project.errors import DwError
from donewell.project.repo import ENGINE_IDENTITY, Repo
from donewell.project.snapshot import take_snapshot
from donewell.project.trees import edit_tree
from donewell.sandbox.access import is_inside

_ONE_AT_A_TIME = threading.Lock()  # git fails when it meets a worktree that is half made


class Reach(msgspec.Struct, frozen=True):
    """What the person opened in the sandbox."""

    allow: list[str] = []
    read: list[str] = []
    env: list[str] = []

    def __or__(self, other: "Reach") -> "Reach":
        return Reach([*self.allow, *other.allow], [*self.read, *other.read], [*self.env, *other.env])


def state_home() -> Path:
    usual = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "dev-workflows")
    return Path(os.environ.get("DW_STATE_HOME") or usual).expanduser().resolve()


class Places:
    """`folder` holds nothing but these worktrees."""

    def __init__(self, repo: Repo, folder: Path, reach: Reach) -> None:
        from donewell.sandbox.running import choose_sandbox

        self.repo, self.folder, self.reach = repo, folder, reach
        try:
            self.kind = choose_sandbox()
        except DwError as error:
            raise DwError(str(error).partition(", or choose to run without")[0] + ".") from None

    @contextmanager
    def fresh(self, commit: str) -> Iterator[Repo]:
        from donewell.flow.worktrees import add_worktree
        from donewell.sandbox.checkouts import confine

        root = self.folder / f"dw-{os.urandom(6).hex()}"
        try:
            with _ONE_AT_A_TIME:
                worktree = add_worktree(self.repo, root, at=commit)
            confine(worktree, self.kind, read=self.reach.read, variables=self.reach.env)
            yield worktree
        finally:
            self._remove(root)

    def clear(self) -> None:
        """What a killed run left, copies of logins included."""
        for root in self.folder.glob("dw-*"):
            self._remove(root)

    def _remove(self, root: Path) -> None:
        """Without running git there, and without `worktree prune`, which would touch the person's own."""
        with _ONE_AT_A_TIME:
            shutil.rmtree(Path(self.repo.common_dir, "worktrees", root.name), ignore_errors=True)
        shutil.rmtree(root, ignore_errors=True)


def commit_of(repo: Repo, tree: str, message: str, parent: str | None = None) -> str:
    """It moves no branch, and runs no hook."""
    parents = ["-p", parent] if parent else []
    return repo.git(*ENGINE_IDENTITY, "commit-tree", "--no-gpg-sign", *parents, tree, stdin=message.encode())


def tree_left_in(worktree: Repo, ignored_at_first: list[str]) -> str:
    """An edit to `.gitignore` must not draw the person's local settings into a commit."""
    tree = take_snapshot(worktree).tree
    change = Change(worktree, worktree.tree_of("HEAD"), tree, renames=False)
    private = [path.rstrip("/") for path in ignored_at_first]
    uncovered = [file.path for file in change.files if not file.old and is_inside(file.path, private)]
    return edit_tree(worktree, tree, dict.fromkeys(uncovered))
